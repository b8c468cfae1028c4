#!/usr/bin/env node
// Declares every subcommand. Each one's code is loaded only when it runs, which keeps the others quick to start.
import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { EXIT, exitCodeOf } from './exit.ts';
import type { TaskOptions } from './task.ts';

const program = new Command('larkmux').description(manifest.description).version(manifest.version);
// Commander would exit with 1 for a wrong argument, which scripts would take for failed work.
program.exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.ok : EXIT.usage));

const subcommand = (parent: Command, usage: string, description: string): Command =>
  parent.command(usage).description(description);

const withJson = (parent: Command, usage: string, description: string): Command =>
  subcommand(parent, usage, description).option('--json', 'print JSON');

const runBot = async (): Promise<void> => (await import('./start.ts')).runBot();

subcommand(program, 'start', 'run the bot in the foreground').action(runBot);

subcommand(program, 'setup', 'create the Feishu app by QR code, or connect one that you have')
  .option('--existing', "enter an existing app's id and secret")
  .option('--app-id <id>', 'the same, with the id given here; the secret is asked for, or read from standard input')
  .option('--domain <domain>', 'where the existing app is: feishu, lark or a base URL')
  .action(async (options) => (await import('./setup.ts')).runSetup(options));

subcommand(program, 'doctor', 'check the tools, agents, Feishu app and state, and say how to put each fault right')
  .option('--fix', 'also make the repairs that are safe')
  .action(async (options) => (await import('./doctor.ts')).runDoctor(options));

const service = subcommand(program, 'service', 'run the bot in the background, under systemd or launchd');
for (const [name, description] of [
  ['install', 'start the bot now and at every boot or login, with the present settings'],
  ['uninstall', 'stop it and remove the service; projects, state and tmux sessions stay'],
  ['status', 'say whether it runs, and show the address of the local chat'],
] as const) {
  subcommand(service, name, description).action(async () => (await import('./service/index.ts'))[name]());
}

withJson(program, 'sessions', "list the bot's sessions").action(async (options) =>
  (await import('./sessions.ts')).listSessions(options),
);

subcommand(program, 'attach [project]', "open a session's terminal here; Ctrl-B then D leaves it running").action(
  async (project) => (await import('./attach.ts')).attach(project),
);

withJson(program, 'projects', "list each chat's workspace, project and unfinished change").action(async (options) =>
  (await import('./projects.ts')).listProjects(options),
);

const profile = subcommand(program, 'profile', 'manage the accounts and providers that /profile offers');
subcommand(
  profile,
  'add <name>',
  'add a profile; it asks for the key, or reads a key or NAME=value lines from standard input',
)
  .option('--agent <name>', 'the agent that it is for; by default LARKMUX_AGENT')
  .option('--base-url <url>', "the provider's address")
  .option('--model <name>', 'the model to use there')
  .option('--replace', 'replace a profile of that name')
  .action(async (name, options) => (await import('./profile.ts')).add(name, options));
withJson(profile, 'list', 'list the profiles, without their keys').action(async (options) =>
  (await import('./profile.ts')).list(options),
);
subcommand(profile, 'remove <name>', 'delete a profile').action(async (name) =>
  (await import('./profile.ts')).remove(name),
);

const machine = subcommand(program, 'machine', 'let one bot front several machines');
subcommand(machine, 'add <name>', "on the hub: make a machine's credentials, and print the command to run there")
  .option('--address <host[:port]>', 'where that machine reaches this one')
  .option('--replace', 'give a machine of that name new credentials')
  .action(async (name, options) => (await import('./machine.ts')).add(name, options));
withJson(machine, 'list', 'on the hub: list the machines').action(async (options) =>
  (await import('./machine.ts')).list(options),
);
subcommand(machine, 'remove <name>', "on the hub: revoke a machine's credentials").action(async (name) =>
  (await import('./machine.ts')).remove(name),
);
subcommand(machine, 'join <code>', 'on another machine: join the hub that printed the code, and start')
  .option('--no-start', 'only save the settings, as before `larkmux service install`')
  .action(async (code, { start }) => {
    // The code holds a password, which `ps` would show for as long as the bot runs.
    process.title = 'larkmux start';
    await (await import('./machine-join.ts')).join(code);
    if (start) await runBot();
  });

withJson(program, 'send', 'send work to a project; its questions go to the chat')
  .argument('<project>', "a project's name or path")
  .argument('<text>', 'a prompt, GSD commands one per line, cs-*, /clawspec, /code or /topic')
  .option('--wait', 'wait for the answer and print it')
  .option('--fresh', 'clear the context first')
  .option('--chat <id>', 'which chat, when several are in the project')
  .action(async (project, text, options) => (await import('./send.ts')).send(project, text, options));

const task = subcommand(program, 'task', 'run and report long work');
const inChat = (usage: string, description: string): Command =>
  withJson(task, usage, description).option(
    '--chat <id>',
    "the chat to report to (default: the session's, or the local chat)",
  );
const onRun = (usage: string, description: string): Command =>
  inChat(usage, description).option('--run <id>', "the run (default: the caller's newest)");
const wait = ['--wait', 'wait until the run ends, blocks or is paused'] as const;
const callTask = async (name: string, options: TaskOptions, fields: object = {}): Promise<void> =>
  (await import('./task.ts')).callTask(name, options, fields);
/** The action of a subcommand that passes its words to the bot's route of the same name. */
const withText = (words: string[], options: TaskOptions, command: Command): Promise<void> =>
  callTask(command.name(), options, { text: words.join(' ') || undefined });

inChat('plan <json>', 'start a run from {"goal", "steps", "action_queue"}; - reads standard input')
  .option(...wait)
  .action(async (source, options) => (await import('./task.ts')).startPlan(source, options));
onRun('start [goal...]', 'open a run that you work on yourself, or continue a blocked one').action(withText);
onRun('update <note...>', 'report progress').action(withText);
onRun('block <reason...>', 'report what stops the work').option('--suggest <text>', 'how to recover').action(withText);
onRun('complete [note...]', 'end a run that you work on yourself, with the check').action(withText);
onRun('status', 'show a run')
  .option(...wait)
  .action((options) => callTask('status', options));
inChat('promise <text...>', 'open a run if the text ends on a commitment').action(withText);
withJson(task, 'watchdog [minutes]', 'mark runs stale that have been silent for this long, and list them').action(
  (minutes, options) => callTask('watchdog', options, { minutes: minutes && Number(minutes) }),
);
withJson(task, 'dispatch', 'retry now whatever waits to be retried, and list the open runs').action((options) =>
  callTask('dispatch', options),
);

withJson(program, 'schedule', 'ask the chat to confirm a schedule, or list those that it has')
  .argument('[text...]', 'when and what, such as "every monday 9am: summarise the week"')
  .option('--chat <id>', "the chat (default: the session's, or the local chat)")
  .action(async (words, options) => (await import('./schedule.ts')).schedule(words.join(' '), options));

withJson(program, 'clean', 'remove old archives of finished runs')
  .option('--days <days>', 'remove those at least this old (default: 90)')
  .option('--dry-run', 'list them and remove nothing')
  .action(async (options) => (await import('./clean.ts')).clean(options));

await program.parseAsync().catch((error: unknown) => {
  console.error(`larkmux: ${error instanceof Error ? error.message : String(error)}`);
  process.exit(exitCodeOf(error));
});
