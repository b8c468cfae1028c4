import type { Workflow } from '../../chat/workflow.ts';
import type { Services } from '../services.ts';

export const promiseWorkflow = (_services: Services): Workflow => ({});
