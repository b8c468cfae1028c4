import { type EndedJobView, jobsEndedCard } from '../../cards/jobs.ts';
import { changeBlocks, changeButtons, movedOnCard, type ResultView, resultCard } from '../../cards/result.ts';
import { explain } from '../../cards/wording.ts';
import { tryOrLog } from '../log.ts';
import { hidesFailures } from '../permissions/shell.ts';
import type { Changes, Span } from '../projects/snapshots/index.ts';
import type { SessionContext } from './context.ts';
import type { JobChanges, SessionJob } from './job.ts';
import { currentTurn, findById } from './machine/state.ts';
import { picturesIn } from './pictures.ts';
import { turnCardKey } from './poster.ts';
import type { Program } from './program.ts';
import { earlierOf, type Result, wholeText } from './results.ts';
import { needsInterrupt } from './turn.ts';

/** After a turn this long, people have stopped watching, so the result is a new message, which notifies them. */
const LONG_TURN_MS = 20_000;

interface Dependencies extends SessionContext<'results' | 'snapshots' | 'config'> {
  program: Pick<Program, 'interrupt' | 'closed'>;
  /** Awaited before the session goes on. */
  turnEnded(result: Result): Promise<void>;
  jobChangedFiles(changes: JobChanges): void;
  storeFailed(error: unknown): void;
}

/** Tells people how a turn or a job ended, with its evidence. Every step can be repeated after a crash. */
export class Reporter {
  constructor(private readonly deps: Dependencies) {}

  async reportTurn(id: string): Promise<void> {
    const { machine, results, turnEnded, storeFailed } = this.deps;
    let result: Result | undefined;
    try {
      result = results.get(id);
      if (!result) {
        result = await this.gather(id);
        this.announce(result);
        await results.keep(result, storeFailed);
      }
      await turnEnded(result);
    } finally {
      machine.dispatch({ type: 'turn-reported', turn: id, after: result?.span?.after });
    }
  }

  async reportJobs(ids: string[]): Promise<void> {
    const { machine, program } = this.deps;
    try {
      // Jobs that end with their program may write until its last process has gone.
      await program.closed;
      const ended = machine.record.jobs.filter(({ id }) => ids.includes(id));
      for (const replyTo of new Set(ended.map(({ cause }) => cause?.replyTo))) {
        await this.announceJobs(ended.filter(({ cause }) => cause?.replyTo === replyTo));
      }
    } finally {
      machine.dispatch({ type: 'jobs-reported', jobs: ids });
    }
  }

  private async gather(id: string): Promise<Result> {
    const { machine, program, snapshots, poster } = this.deps;
    const ended = findById(machine.record.turns, id);
    if (ended && needsInterrupt(ended)) await program.interrupt();

    // Read again, since the agent goes on reporting until it has stopped.
    const { id: session, chat, checkout, agent, conversation, turns } = machine.record;
    const found = findById(turns, id);
    if (found?.phase.state !== 'ended') throw new Error(`turn ${id} has not ended`);
    const { phase, ...turn } = found;
    const { ending, endedAt } = phase;
    const result = { ...turn, session, chat, checkout, agent, conversation, ending, endedAt };
    const { before, written } = turn.trace;
    if (!before) return result;
    try {
      const span = { before, after: await snapshots.take(checkout.folder), written, turn: id };
      return { ...result, span, changes: await snapshots.changes(checkout.folder, span) };
    } catch (error) {
      return { ...result, trace: { ...turn.trace, snapshotError: explain(poster.lang(), error) } };
    }
  }

  /** A short turn's progress card becomes its answer. After a long turn or a request, nobody is looking at that card. */
  private announce(result: Result): void {
    const { machine, poster, results, config, log } = this.deps;
    const { id, session, ending, endedAt, createdAt, replyTo, checkout, trace } = result;
    if (result.quiet) return;
    const needsAttention = ending.kind === 'answered' || ending.kind === 'failed';
    const long = needsAttention && (result.asked || endedAt - createdAt >= LONG_TURN_MS);
    const view: ResultView = {
      ...result,
      ...trace,
      turn: id,
      where: poster.where,
      origin: result.origin.kind,
      elapsedMs: endedAt - (result.startedAt ?? createdAt),
      notify: long || (needsAttention && result.origin.kind === 'agent') ? result.asker : undefined,
      earlier: earlierOf(result),
      images: picturesIn(wholeText(result), checkout.folder, config.stateDir),
      jobs: machine.record.jobs.filter((job) => job.turn === id && !job.end).map((job) => ({ ...job, session })),
      otherJobs: machine.record.jobs.filter((job) => job.turn !== id && !job.end).length,
      offersPlan: Boolean(trace.planApproved) && result.policy.kind === 'read-only' && result.origin.kind === 'person',
    };
    const lang = poster.lang();
    let card = resultCard(lang, view);
    tryOrLog(log, 'a result was sent without its extras', () => {
      card = results.decorated(card, result, lang);
    });
    const key = turnCardKey(id);
    if (long) poster.once(`${key}/result`, replyTo, card);
    poster.show(key, replyTo, long ? movedOnCard(lang, view) : card);
  }

  /** One card for jobs that were started in the same place and ended together. */
  private async announceJobs(jobs: SessionJob[]): Promise<void> {
    const { machine, poster, jobChangedFiles } = this.deps;
    const { id: session, chat, checkout } = machine.record;
    const [first] = jobs;
    if (!first) return;
    const id = `job/${session}/${first.id}`;
    const lang = poster.lang();
    const seen = await this.changesOf(first);
    const changed = seen && seen.changes.files.length > 0;
    if (changed) jobChangedFiles({ id, title: first.title, chat, checkout, span: seen.span });
    const card = jobsEndedCard(lang, {
      jobs: jobs.flatMap(endedView),
      asker: first.cause?.asker,
      where: poster.where,
      evidence: {
        blocks: seen ? changeBlocks(lang, seen.changes) : [],
        buttons: changed ? changeButtons(lang, id) : [],
      },
    });
    poster.once(id, first.cause?.replyTo, card);
  }

  /** What has changed since the job's turn ended, less what later turns did. */
  private async changesOf(job: SessionJob): Promise<{ span: Span; changes: Changes } | undefined> {
    const { machine, snapshots, results, log } = this.deps;
    const { folder } = machine.record.checkout;
    if (!job.since || job.kind === 'wake-up') return undefined;
    try {
      const after = await snapshots.take(folder);
      const except = job.laterTurns.flatMap((turn) => results.get(turn)?.span ?? []);
      const live = currentTurn(machine.record);
      if (live?.trace.before)
        except.push({ before: live.trace.before, after, written: live.trace.written, turn: live.id });
      const span = { before: job.since, after, written: [], except };
      return { span, changes: await snapshots.changes(folder, span) };
    } catch (err) {
      log.warn({ err }, "could not find a job's changes");
      return undefined;
    }
  }
}

function endedView({ end, kind, title, startedAt, stoppedBy }: SessionJob): EndedJobView[] {
  if (!end) return [];
  const elapsedMs = end.at - startedAt;
  return [{ kind, title, stoppedBy, outcome: end.outcome, elapsedMs, unproven: hidesFailures(title) }];
}
