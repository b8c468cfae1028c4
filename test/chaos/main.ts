import { randomInt } from 'node:crypto';
import { Option, program } from 'commander';
import { buildForScript } from '../support/build.ts';
import { report, startWorld } from '../support/world.ts';
import { FAULTS } from './faults.ts';
import { soak } from './soak.ts';
import { stories } from './story.ts';

const tally = (names) =>
  [...new Set(names)]
    .sort()
    .map((name) => `${name} ${names.filter((n) => n === name).length}`)
    .join(', ');

const options = program
  .name('npm run chaos --')
  .option('--seed <text>', 'repeats the jobs and faults of an earlier run', String(randomInt(1e6)))
  .option('--size <jobs>', 'the least number of jobs', Number.parseFloat, 500)
  .option('--chats <count>', 'chats at work, half with Claude Code and half with Codex', Number.parseFloat, 4)
  .addOption(new Option('--faults <names...>', 'only these faults').choices(Object.keys(FAULTS)))
  .parse()
  .opts();

console.log(`Seed ${options.seed}: ${options.size} jobs in ${options.chats} chats.`);
const world = await startWorld(await buildForScript(), { settings: { LARKMUX_MONTHLY_CALLS: '0' } });
process.exitCode = 1;
try {
  const result = await soak(world, {
    ...options,
    onAnswer: (count) => count % 50 === 0 && console.log(`${count} done`),
  });
  const { jobs, timeline, problems } = result;
  console.log(`${jobs.length} jobs: ${tally(jobs.map((job) => (job.run ? 'run' : (job.decision ?? 'plain'))))}.`);
  console.log(`${timeline.length} faults: ${tally(timeline.map(({ name }) => name))}.`);
  if (problems.length === 0) process.exitCode = 0;
  else console.log(stories(world, result));
  console.log(problems.join('\n') || 'Nothing was lost, doubled, reordered, stuck or run unapproved.');
} finally {
  if (process.exitCode) console.error(await report(world));
  await world.close();
}
