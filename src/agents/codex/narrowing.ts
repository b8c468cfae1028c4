import { isWider, type Policy } from '../../permissions/modes.ts';
import type { ThreadSettings } from './protocol.ts';
import { trustedPolicyOf } from './settings.ts';

/**
 * With each prompt, the TUI sends the settings that it last heard of. So one that is typed just as the chat leaves
 * `auto` or `bypass` brings that mode back. This notices such a turn.
 */
export class Narrowing {
  /** What the chat was narrowed to, until a turn has begun within it or larkmux sends a prompt. */
  limit?: Policy;
  private settings?: ThreadSettings;
  private turnSettings?: ThreadSettings;

  settingsChanged(settings: ThreadSettings): void {
    this.settings = settings;
  }

  /** A turn keeps the settings that it began with. */
  turnStarted(): void {
    this.turnSettings = this.settings;
  }

  /** Call it once for each new turn. Gives the limit if that turn goes beyond it. */
  brokenLimit(): Policy | undefined {
    const trusted = this.turnSettings && trustedPolicyOf(this.turnSettings);
    const isBroken = this.limit && trusted && isWider(trusted, this.limit);
    if (!isBroken) this.limit = undefined;
    return this.limit;
  }
}
