import type { Workflow } from '../../chat/workflow.ts';
import type { Services } from '../services.ts';
import { controlWorkflow } from './controls.ts';

export const runWorkflows = (services: Services): Workflow[] => [controlWorkflow].map((create) => create(services));
