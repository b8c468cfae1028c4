import type { Workflow } from '../../chat/workflow.ts';
import type { Services } from '../services.ts';
import { checkWorkflow } from './check.ts';
import { controlWorkflow } from './controls.ts';
import { taskWorkflow } from './tasks.ts';

export const runWorkflows = (services: Services): Workflow[] =>
  [controlWorkflow, checkWorkflow, taskWorkflow].map((create) => create(services));
