import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../support/feishu/util.ts';
import { PATIENCE_MS, until } from '../support/until.ts';
import { FAULTS, playFaults } from './faults.ts';
import { answersTo, openCards, problems } from './invariants.ts';
import { planOf, playModel, promptOf } from './jobs.ts';
import { attend } from './people.ts';
import { createRandom } from './random.ts';

const AGENTS = ['claude', 'codex'];

/** Longer than the longest back-off, and than the minute that an agent has to take a prompt. */
const STUCK_MS = 1.5 * PATIENCE_MS;

/** After a fault, the next waits for one more answer, but no longer than this: some strike during a recovery. */
const BREATH_MS = 2500;

async function openChat({ bot, chat: team }, index) {
  const agent = AGENTS[index % AGENTS.length];
  const chat = team.other(`${agent}${index}`);
  const project = await bot.project(chat.name, { trusted: false });
  await chat.ask(`/project ${chat.name}`);
  await chat.ask(`/agent ${agent}`);
  return Object.assign(chat, { project });
}

async function startRun({ bot }, job) {
  const args = ['task', 'plan', JSON.stringify(planOf(job)), '--chat', `feishu:${job.chat.id}`];
  await bot.cli(args, { cwd: job.chat.project, reject: true });
}

/**
 * Keeps several chats working while faults strike, until at least `size` jobs are done and every fault has struck.
 * The seed fixes the jobs and the faults; where each fault lands is up to the machine's timing.
 */
export async function soak(world, { seed, size, chats: count, faults = Object.keys(FAULTS), onAnswer = () => {} }) {
  const jobs = new Map();
  const timeline = [];
  const chats = [];
  await world.sandbox.trust();
  for (let index = 0; index < count; index++) chats.push(await openChat(world, index));
  for (const agent of AGENTS) Object.assign(world[agent], { script: playModel(jobs), echoResults: false });

  let answered = 0;
  let broken = false;
  let working = true;
  const going = () => !broken && (jobs.size < size || timeline.length < faults.length);

  // A `larkmux task plan` whose bot dies under it cannot know whether it was heard, so no fault strikes meanwhile.
  let last = Promise.resolve();
  function alone(work) {
    last = last.then(work);
    return last;
  }

  async function send(chat, random) {
    const id = `${chat.name}n${[...jobs.values()].filter((job) => job.chat === chat).length}`;
    const decision = random.pick([undefined, undefined, 'allow', 'allow', 'deny']);
    const thinkMs = random.pick([0, 0, 200, 800]);
    const run = random.below(7) === 0;
    const job = { id, chat, run, decision, thinkMs, sentAt: now(), given: [], failures: new Map() };
    jobs.set(id, job);
    if (run) await alone(() => startRun(world, job));
    else await chat.say(promptOf(job), { messageId: `om_${id}` });
    await sleep(5 + random.below(200));
    return job;
  }

  async function work(chat) {
    const random = createRandom(seed, chat.name);
    while (going()) {
      const burst = [];
      for (let left = random.pick([1, 1, 2, 3]); left > 0; left--) burst.push(await send(chat, random));
      for (const job of burst) {
        await until(() => broken || answersTo(job).length > 0, job.id, STUCK_MS).then(
          () => onAnswer(++answered),
          giveUp,
        );
      }
    }
  }

  // The invariants say what is wrong, so a wait that runs out only ends the soak.
  function giveUp() {
    broken = true;
  }

  function breathe() {
    const before = answered;
    return until(() => answered > before, 'an answer', BREATH_MS).catch(() => {});
  }

  const people = chats.map((chat) =>
    attend(world, chat, jobs, createRandom(seed, `${chat.name} clicks`), () => working),
  );
  try {
    const striking =
      faults.length > 0 && playFaults(world, createRandom(seed, 'faults'), faults, { timeline, going, breathe, alone });
    await Promise.all([striking, ...chats.map(work)]);
    if (!broken) await until(() => settled(world, chats), 'the last edits', STUCK_MS).catch(giveUp);
  } finally {
    giveUp();
    working = false;
    await Promise.all(people);
  }
  const all = [...jobs.values()];
  const left = (await settled(world, [])) ? [] : ['stuck: the bot is not connected, or still has a backlog'];
  return { jobs: all, timeline, problems: [...problems(world, chats, all, timeline), ...left] };
}

async function settled({ bot }, chats) {
  const { ok, backlog } = await (await fetch(`${bot.url}/healthz`)).json();
  return ok && backlog.inbox + backlog.outbox === 0 && chats.every((chat) => openCards(chat).length === 0);
}
