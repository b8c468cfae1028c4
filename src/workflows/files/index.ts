import type { Workflow } from '../../chat/workflow.ts';
import type { Services } from '../services.ts';
import { browseWorkflow } from './browse.ts';
import { Restores } from './restores.ts';
import { undoWorkflow } from './undo.ts';

export function files(services: Services): Workflow[] {
  const restores = new Restores(services);
  return [browseWorkflow(services, restores), undoWorkflow(services, restores)];
}
