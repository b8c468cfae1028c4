import { readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { pathToFileURL } from 'node:url';
import type * as acp from '@agentclientprotocol/sdk';
import { acpWords } from '../../../cards/acp.ts';
import { exitedAtStart, unusable } from '../../../cards/agents.ts';
import type { Log } from '../../log.ts';
import type { Answer, Driver, Host, Launch, Prompt } from '../agent.ts';
import { Leftovers } from '../leftovers.ts';
import { endProcesses } from '../processes.ts';
import { type Child, startChild } from './child.ts';
import { Conversation } from './conversation.ts';
import { errorText, needsLogin } from './outcome.ts';
import type { AcpProgram } from './programs.ts';
import { AcpTurn, CANCELLED, plain } from './turn.ts';

/** An agent as a child process. It cannot outlive the bot, so it is never adopted: its conversation is loaded. */
export class AcpDriver implements Driver {
  private child?: Child;
  private conversation?: Conversation;
  private capabilities: acp.AgentCapabilities = {};
  private commands: string[] = [];
  /** The running turn. Updates that arrive while there is none are history being replayed. */
  private turn?: AcpTurn;
  /** The latest turn, from before its prompt is sent until it has ended. */
  private latest?: { turn: AcpTurn; done: Promise<unknown> };
  private spawning: Promise<unknown> = Promise.resolve();
  private closed = false;
  private readonly leftovers: Leftovers;

  constructor(
    private readonly program: AcpProgram,
    private readonly launch: Launch,
    private readonly host: Host,
    private readonly log: Log,
  ) {
    this.leftovers = new Leftovers({
      dir: launch.dir,
      host,
      log,
      // What shares the agent's own process group cannot be stopped without it.
      titleOf: ({ group, command }) => (group === this.child?.pid ? undefined : command),
    });
  }

  async start(): Promise<'launched'> {
    const spawned = this.spawn();
    this.spawning = spawned.catch(() => {});
    const { connection, killed, errorOutput } = await spawned;
    try {
      const hello = { protocolVersion: 1, clientCapabilities: {}, clientInfo: { name: 'larkmux', version: '1' } };
      const answer = await connection.agent.request<acp.InitializeResponse>('initialize', hello);
      this.capabilities = answer.agentCapabilities ?? {};
      await this.use((await this.load(connection.agent)) ?? (await Conversation.create(connection.agent, this.launch)));
    } catch (error) {
      const gone = !this.alive;
      await this.endProgram();
      // A program that was killed is worth another try. One that exited by itself is not.
      if (gone && (await killed)) throw error;
      const { title, argv } = this.program;
      if (needsLogin(error)) throw unusable(title, { state: 'logged-out', fix: `${argv[0]} (${errorText(error)})` });
      throw exitedAtStart(title, `${errorOutput()}\n${errorText(error)}`.trim());
    }
    connection.closed
      .then(() => this.lost(errorOutput()))
      .catch((err) => this.log.error({ err }, 'could not report a loss'));
    this.leftovers.check();
    return 'launched';
  }

  async prompt(prompt: Prompt): Promise<void> {
    const turn = new AcpTurn(prompt.turn, this.host, this.launch.cwd);
    const prepared = this.prepare(prompt);
    const ran = prepared.then(
      (blocks) => this.run(turn, prompt, blocks),
      () => {},
    );
    this.latest = { turn, done: ran.catch((err) => this.log.error({ err }, 'could not report a turn')) };
    // The loss of the program is reported as an event.
    await prepared.catch((error) => this.alive && Promise.reject(error));
  }

  async steer(): Promise<boolean> {
    return false;
  }

  async answer(request: string, answer: Answer): Promise<void> {
    this.turn?.answer(request, answer);
  }

  async interrupt(): Promise<void> {
    const sessionId = this.conversation?.id;
    const cancelled = this.turn && sessionId && this.child?.connection.agent.notify('session/cancel', { sessionId });
    this.latest?.turn.stop();
    await Promise.all([cancelled, this.latest?.done]);
  }

  survivingJobs(): string[] {
    return this.leftovers.ids();
  }

  stopJob(id: string): Promise<void> {
    return this.leftovers.stop(id);
  }

  async clear(): Promise<void> {
    if (this.child) await this.use(await Conversation.create(this.child.connection.agent, this.launch));
  }

  pid(): number | undefined {
    return this.child?.pid;
  }

  async close(): Promise<void> {
    await this.detach();
    await this.endAll();
  }

  async detach(): Promise<void> {
    this.closed = true;
    await this.spawning;
    await this.endProgram();
  }

  private get alive(): boolean {
    return this.child?.connection.signal.aborted === false;
  }

  private async spawn(): Promise<Child> {
    // Commands in process groups of their own may have outlived an earlier run of the bot.
    await endProcesses(this.launch.dir, this.leftovers.groups());
    this.child = await startChild(this.program, this.launch, {
      update: (update) => this.update(update),
      permission: async (request) => (await this.turn?.permission(request)) ?? CANCELLED,
    });
    return this.child;
  }

  private async load(agent: acp.ClientContext): Promise<Conversation | undefined> {
    const { conversation, fork } = this.launch;
    if (!conversation || fork || !this.capabilities.loadSession) return undefined;
    // Agents have no common way to say that a conversation is gone.
    return Conversation.load(agent, this.launch, conversation).catch((err) => {
      return void this.log.warn({ err, conversation }, 'could not load a conversation; starting a new one');
    });
  }

  private async use(conversation: Conversation): Promise<void> {
    await conversation.selectAskingMode();
    this.conversation = conversation;
    this.host.emit({ type: 'conversation', id: conversation.id });
  }

  private update(update: acp.SessionUpdate): void {
    if (update.sessionUpdate === 'available_commands_update') {
      this.commands = update.availableCommands.map(({ name }) => name);
    } else if (update.sessionUpdate === 'current_mode_update' || update.sessionUpdate === 'config_option_update') {
      if (this.conversation) this.conversation.mode = undefined;
    } else {
      this.turn?.update(update);
    }
  }

  private async prepare({ text, command, images, policy, model }: Prompt): Promise<acp.ContentBlock[]> {
    const { title, unasked } = this.program;
    // Not in `edits` either, which still asks about hooks, ignored files and anything outside the project.
    if (unasked && policy.kind !== 'auto' && policy.kind !== 'bypass')
      throw acpWords.refusal((t) => (unasked === 'edits' ? t.editsUnasked(title) : t.neverAsks(title)));
    await this.conversation?.selectAskingMode();
    await this.conversation?.selectModel(model, title);
    // The user's own settings may let the agent write without asking.
    await this.host.beforeWrite();
    if (command) {
      const name = command === 'compact' ? this.commands.find((own) => /^(compact|compress)$/.test(own)) : command;
      if (!name) throw acpWords.refusal((t) => t.cannotCompact(title));
      return [{ type: 'text', text: `/${name} ${text}`.trim() }];
    }
    const { instructions } = this.launch;
    const texts = instructions && !this.conversation?.instructed ? [`${instructions}\n\n`, text] : [plain(text)];
    return [...texts.map((part) => ({ type: 'text' as const, text: part })), ...images.map((path) => this.image(path))];
  }

  private image(path: string): acp.ContentBlock {
    const uri = pathToFileURL(path).href;
    if (!this.capabilities.promptCapabilities?.image) return { type: 'resource_link', uri, name: path };
    const mimeType = `image/${extname(path).slice(1).toLowerCase().replace('jpg', 'jpeg')}`;
    return { type: 'image', mimeType, data: readFileSync(path, 'base64') };
  }

  private async run(turn: AcpTurn, prompt: Prompt, blocks: acp.ContentBlock[]): Promise<void> {
    const { child, conversation } = this;
    if (turn.stopped || !this.alive || !child || !conversation) return;
    this.turn = turn;
    conversation.instructed ||= !prompt.command;
    // The protocol has no acknowledgement, and a model may think for minutes before its first word.
    this.host.emit({ type: 'accepted', turn: turn.id });
    const outcome = await turn.run(blocks, (content) => {
      return child.connection.agent.request('session/prompt', { sessionId: conversation.id, prompt: content });
    });
    this.turn = undefined;
    if (turn.ranCommands && turn.stopped) await this.leftovers.stopUnreported();
    else if (turn.ranCommands && this.alive) this.leftovers.report(turn.id);
    turn.stop();
    if (this.alive) this.host.emit({ type: 'ended', turn: turn.id, outcome });
  }

  private async lost(detail: string): Promise<void> {
    if (this.closed) return;
    await this.endAll();
    if (!this.closed) this.host.emit({ type: 'lost', detail });
  }

  /** Ends the agent but not its jobs, which the next driver finds. */
  private async endProgram(): Promise<void> {
    this.leftovers.release();
    this.child?.connection.close();
    await endProcesses(this.launch.dir, this.leftovers.groups());
  }

  private async endAll(): Promise<void> {
    this.leftovers.forget();
    await this.endProgram();
  }
}
