import type { Person } from '../../../cards/card.ts';
import type { ChatId } from '../../chat/channel.ts';
import { capped, ceilingForPrograms, type Policy, policyOf } from '../../permissions/modes.ts';
import type { Checkout } from '../../projects/checkout.ts';
import type { Needs } from '../needs.ts';

export type RightsDependencies = Needs<'access' | 'chats'>;

/** The most that a tick may do at this moment on behalf of these people. `auto` and `bypass` take owners. */
export function rightsOf(deps: RightsDependencies, chat: ChatId, checkout: Checkout, people: Person[]): Policy {
  const { access, chats } = deps;
  const mode = chats.get(chat).modeIn(checkout);
  const areOwners = people.every((person) => access.has(person, 'owner'));
  return capped(policyOf(mode), areOwners ? undefined : ceilingForPrograms(mode));
}
