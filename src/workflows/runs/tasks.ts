import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import * as z from 'zod';
import { taskWords } from '../../../cards/runs/task.ts';
import { prompt } from '../../assets.ts';
import { LOCAL_CHAT, roomOf } from '../../chat/channel.ts';
import type { Workflow } from '../../chat/workflow.ts';
import type { Route } from '../../route.ts';
import type { StepResult } from '../../runs/attempt.ts';
import type { Next } from '../../runs/kind.ts';
import { hasEnded, type Run, type RunSpec } from '../../runs/run.ts';
import { isOutside, isTurn } from '../../runs/step.ts';
import { runBehind } from '../../runs/turns.ts';
import type { Needs } from '../needs.ts';
import { detect } from '../promises/detect.ts';
import { type Caller, type CallerDependencies, CallSource, callerOf, refusal, trustOf } from './caller.ts';
import { confirmation, Plan, stepsOf, Words } from './plan.ts';
import { NO_RUN, statusOf, type TaskStatus } from './status.ts';

type Dependencies = CallerDependencies & Needs<'runs' | 'agents' | 'config'>;

/** A person's answer is passed on with the next prompt. */
function next({ queue: [, ...rest] }: Run, { step, text: answer }: StepResult): Next<void> {
  if (step.type !== 'ask_user') return {};
  const first = rest.find(isTurn);
  const withAnswer = first && {
    ...first,
    text: prompt('task-answer', { text: first.text, question: step.question, answer }),
  };
  return { drop: true, steps: rest.map((other) => (other === first && withAnswer) || other) };
}

/** `larkmux task`. Any agent can call these routes, so what they start unconfirmed is limited. */
export function taskWorkflow(deps: Dependencies): Workflow {
  const { runs, access, agents } = deps;
  const tasks = runs.register<void>({ name: 'task', skips: true, next });
  const changes = new EventEmitter().setMaxListeners(0);
  runs.events.on('changed', ({ id }) => changes.emit(id));

  function status(run?: Run): TaskStatus {
    const now = run && runs.get(run.id);
    return now ? statusOf(now, runs.view(now)) : NO_RUN;
  }

  /** An agent sees its own chat's runs, and a person at the machine all of them. */
  const isVisible = (run: Run, session: Caller['session']): boolean => !session || session.chat === run.chat;

  function openFor(body: unknown): Run[] {
    const session = deps.sessions.get(CallSource.partial().parse(body).session ?? '');
    return runs.open().filter((run) => isVisible(run, session));
  }

  function ownRun(caller: Caller): Run | undefined {
    const id = runBehind(caller.session?.current);
    return id ? runs.get(id) : undefined;
  }

  /** The run with this id, else the one whose step the caller is working on, else the newest that it started. */
  function findRun(caller: Caller, id?: string): Run | undefined {
    const named = id && runs.get(id);
    if (id && !(named && isVisible(named, caller.session))) throw refusal(`there is no run ${id}.`);
    const started = tasks
      .open(caller.chat.id)
      .findLast(({ session }) => !caller.session || session === caller.session.id);
    return named || (ownRun(caller) ?? started);
  }

  function requireChangeable(caller: Caller, id?: string): Run {
    const run = findRun(caller, id);
    if (!run || hasEnded(run)) throw refusal('no run is open. Open one with `larkmux task start "<goal>"`.');
    if (!tasks.get(run.id) && run !== ownRun(caller))
      throw refusal('this run was started in the chat. Control it there.');
    return run;
  }

  function start(caller: Caller, spec: Pick<RunSpec, 'cause' | 'title' | 'steps' | 'shared'>): Run {
    const { chat, checkout, outsideWorkspace, session } = caller;
    const asker = session?.current?.asker ?? (roomOf(chat.id) === LOCAL_CHAT ? undefined : access.owners[0]);
    const from = { session: session?.id, agent: session?.agent, replyTo: session?.current?.replyTo };
    return tasks.start({ ...spec, ...from, chat: chat.id, checkout, outsideWorkspace, asker });
  }

  function plan(caller: Caller, planned: Plan): Run {
    const { chat, checkout, outsideWorkspace } = caller;
    const cause = randomUUID();
    const trust = trustOf(caller);
    const agent = (typed: string): string => agents.pick(typed).name;
    const steps = stepsOf(planned, { lang: chat.lang, checkout, outsideWorkspace, cause, trust, agent });
    if (outsideWorkspace && steps.some(isTurn)) {
      throw refusal(`agent steps need a project. Run this inside a folder of ${chat.workspace}, or pass --chat.`);
    }
    return start(caller, { cause, title: planned.goal, steps });
  }

  /** Opens a run that the caller works on itself, or takes up the one that it has. */
  async function openOrResume(caller: Caller, id: string | undefined, words?: string): Promise<Run> {
    if (!findRun(caller, id)) {
      if (!words) throw refusal('say what the work is: `larkmux task start "<goal>"`.');
      const outside = { before: await runs.steps.scripts.snapshot(caller) };
      const ceiling = trustOf(caller).unconfirmedLimit;
      const step = { type: 'advance_step', title: words, text: '', outside, ceiling } as const;
      return start(caller, { cause: randomUUID(), title: words, steps: [step], shared: true });
    }
    const run = requireChangeable(caller, id);
    const { phase, queue, lang, checkout } = run;
    if (phase.state === 'paused') throw refusal('a person has paused this run. They continue it with /continue.');
    if (words) runs.apply(run.id, { type: 'note', note: words });
    if (phase.state !== 'blocked') return run;
    // The script was confirmed for one attempt only, and the files that it runs may have changed since.
    const again = queue[0]?.type === 'run_script' && !queue[0].check ? [queue[0].command] : undefined;
    const steps = again && [confirmation(lang, taskWords[lang].again, checkout, again)];
    runs.apply(run.id, { type: 'resume', next: { steps } });
    return run;
  }

  async function complete(caller: Caller, id: string | undefined, note?: string): Promise<Run> {
    const run = requireChangeable(caller, id);
    const isOwnWork = isOutside(run.queue[0]) && run.phase.state !== 'paused';
    if (!isOwnWork && run !== ownRun(caller)) throw refusal('this run completes by itself, once its steps are done.');
    if (note) runs.apply(run.id, { type: 'note', note });
    if (!isOwnWork) return run;
    runs.apply(run.id, { type: 'reply', reply: { text: note ?? '' } });
    await settled(run);
    return run;
  }

  /** Waits until the run ends, blocks or is paused. */
  async function settled(run: Run | undefined, signal?: AbortSignal): Promise<void> {
    const goesOn = (): boolean => ['idle', 'executing', 'stale', 'waiting-user'].includes(status(run).status);
    while (run && goesOn()) await once(changes, run.id, { signal });
    if (run && hasEnded(runs.get(run.id) ?? run)) await runs.archived(run.id);
  }

  /** A route that answers with the status of the run that `handle` gives. */
  function route<T extends z.ZodRawShape>(
    fields: T,
    handle: (caller: Caller, input: CallSource & z.infer<z.ZodObject<T>>) => Run | undefined | Promise<Run | undefined>,
  ): Route {
    return async ({ body, signal }) => {
      const { wait, ...call } = CallSource.extend({ wait: z.boolean().optional() }).parse(body);
      const caller = callerOf(deps, call);
      if (wait && caller.session)
        throw refusal('--wait could hold up the run itself. End your turn: the chat is told.');
      const run = await handle(caller, { ...call, ...z.object(fields).parse(body) });
      if (wait) await settled(run, signal);
      return status(run);
    };
  }

  function latest({ chat }: Caller): Run | undefined {
    for (const run of runs.archive.recent()) if (run.chat === chat.id) return run;
    return undefined;
  }

  const optional = { text: Words.optional() };
  const opened = route({ text: z.string() }, (caller, { run, text }) => openOrResume(caller, run, detect(text)?.words));
  return {
    routes: {
      'task/plan': route({ plan: Plan }, (caller, input) => plan(caller, input.plan)),
      'task/start': route(optional, (caller, { run, text }) => openOrResume(caller, run, text)),
      'task/update': route({ text: Words }, (caller, { run: id, text }) => {
        const run = requireChangeable(caller, id);
        runs.apply(run.id, { type: 'note', note: text });
        runs.watchdog.alive(run.id);
        return run;
      }),
      'task/block': route({ text: Words, suggest: Words.optional() }, (caller, { run: id, text, suggest }) => {
        const run = requireChangeable(caller, id);
        const blocker = { cause: 'declared', detail: text, suggestion: suggest } as const;
        runs.apply(run.id, { type: 'halt', to: { state: 'blocked', blocker } });
        return run;
      }),
      'task/complete': route(optional, (caller, { run, text }) => complete(caller, run, text)),
      'task/status': route(
        {},
        (caller, { run }) => findRun(caller, run) ?? runs.open(caller.chat.id).at(-1) ?? latest(caller),
      ),
      async 'task/promise'(call) {
        const made = detect(z.object({ text: z.string() }).parse(call.body).text);
        return { promise: Boolean(made), size: made?.size, ...(made ? ((await opened(call)) as TaskStatus) : NO_RUN) };
      },
      'task/watchdog'({ body }) {
        const { minutes } = z.object({ minutes: z.number().nonnegative().optional() }).parse(body);
        const silentMs = minutes === undefined ? deps.config.staleMs : minutes * 60_000;
        for (const { id } of runs.open()) runs.watchdog.inspect(id, silentMs);
        return openFor(body)
          .map(status)
          .filter((found) => found.status === 'stale');
      },
      'task/dispatch'({ body }) {
        for (const { id } of runs.open()) runs.apply(id, { type: 'hurry' });
        return openFor(body).map(status);
      },
    },
  };
}
