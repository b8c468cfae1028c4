import type { Clock } from '../../clock.ts';
import { isJournalled, type WorkEvent } from '../journal.ts';
import type { SessionRecord } from '../record.ts';
import { currentTurn, initialState, type SessionEffect, type SessionEvent, type SessionState } from './state.ts';
import { transition } from './transition.ts';

interface MachineOwner {
  /** Writes the record to disk, or throws. With `work`, that is all that has changed since the last call. */
  store(record: SessionRecord, work?: WorkEvent): void;
  /** Something could not be stored, and work goes on from memory. */
  storeFailed(error: unknown): void;
  perform(effect: SessionEffect): void;
  changed(): void;
}

/** Holds a session's state. `dispatch` is the only way to change it: decide, store, then act. */
export class StateMachine {
  /** Set when the bot is stopping. Events are still stored, and the next start acts on them. */
  halted = false;
  private current: SessionState;
  /** False after a write has failed, until the whole record has been stored again. */
  private saved = true;

  constructor(
    record: SessionRecord,
    private readonly clock: Clock,
    private readonly owner: MachineOwner,
  ) {
    this.current = initialState(record);
  }

  get state(): Readonly<SessionState> {
    return this.current;
  }

  get record(): Readonly<SessionRecord> {
    return this.current.record;
  }

  dispatch(event: SessionEvent): void {
    const { state, effects } = transition(this.current, event, this.clock.now());
    try {
      if (state.record !== this.record) this.store(state.record, effects.length === 0 ? event : undefined);
    } catch (error) {
      // New work is refused if it cannot be stored. Work under way goes on from memory.
      if (event.type === 'submit') throw error;
      this.owner.storeFailed(error);
    }
    this.current = state;
    if (this.halted) return;
    for (const effect of effects) this.owner.perform(effect);
    this.owner.changed();
  }

  private store(record: SessionRecord, event: SessionEvent | undefined): void {
    // While a turn runs, its messages and tool calls go to the journal, and the record is not written again.
    const isRoutine = this.saved && currentTurn(this.record)?.phase.state === 'running';
    this.saved = false;
    this.owner.store(record, isRoutine && event && isJournalled(event) ? event : undefined);
    this.saved = true;
  }
}
