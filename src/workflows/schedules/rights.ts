import type { Person } from '../../../cards/card.ts';
import type { Access } from '../../chat/access.ts';
import type { ChatId } from '../../chat/channel.ts';
import type { Chats } from '../../chat/chats.ts';
import { capped, ceilingForPrograms, type Policy, policyOf } from '../../permissions/modes.ts';
import type { Checkout } from '../../projects/checkout.ts';

export interface RightsDependencies {
  access: Pick<Access, 'has' | 'admits'>;
  chats: Pick<Chats, 'get'>;
}

/** The most that a tick may do at this moment on behalf of these people. `auto` and `bypass` take owners. */
export function rightsOf(deps: RightsDependencies, chat: ChatId, checkout: Checkout, people: Person[]): Policy {
  const { access, chats } = deps;
  const mode = chats.get(chat).modeIn(checkout);
  const areOwners = people.every((person) => access.has(person, 'owner'));
  return capped(policyOf(mode), areOwners ? undefined : ceilingForPrograms(mode));
}
