import type { Workflow } from '../../chat/workflow.ts';
import type { Services } from '../services.ts';
import { accessWorkflow } from './access.ts';
import { answerWorkflow } from './answers.ts';
import { choiceWorkflow } from './choices.ts';
import { infoWorkflow } from './info.ts';
import { attachmentWorkflow } from './intake.ts';
import { projectWorkflow } from './project.ts';
import { queueWorkflow } from './queue.ts';
import { sessionWorkflow } from './session.ts';

export { promptWorkflow } from './intake.ts';

export const basics = (services: Services): Workflow[] =>
  [
    attachmentWorkflow,
    answerWorkflow,
    infoWorkflow,
    projectWorkflow,
    queueWorkflow,
    sessionWorkflow,
    choiceWorkflow,
    accessWorkflow,
  ].map((create) => create(services));
