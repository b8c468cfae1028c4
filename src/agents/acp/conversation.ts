import type * as acp from '@agentclientprotocol/sdk';
import { acpWords } from '../../../cards/acp.ts';
import type { Launch } from '../agent.ts';
import { errorText } from './outcome.ts';

type Opened = Pick<acp.NewSessionResponse, 'modes' | 'configOptions'> & { models?: { currentModelId?: string } };
type Choice = Extract<acp.SessionConfigOption, { type: 'select' }>;

/** What agents call the mode in which they work, but ask first. Some start in one that does not ask. */
const ASKING = ['default', 'manual', 'normal', 'agent', 'build'];

/** One of the protocol's sessions, and its mode and model. */
export class Conversation {
  /** Undefined when the agent may have changed it. */
  mode?: string;
  /** Whether it has had larkmux's instructions. A loaded conversation gets them again, in case it never had a prompt. */
  instructed = false;
  private model?: string;

  private constructor(
    private readonly agent: acp.ClientContext,
    readonly id: string,
    private readonly opened: Opened,
  ) {}

  static async create(agent: acp.ClientContext, { cwd }: Launch): Promise<Conversation> {
    const opened = await agent.request('session/new', { cwd, mcpServers: [] });
    return new Conversation(agent, opened.sessionId, opened);
  }

  static async load(agent: acp.ClientContext, { cwd }: Launch, sessionId: string): Promise<Conversation> {
    const opened = await agent.request('session/load', { sessionId, cwd, mcpServers: [] });
    return new Conversation(agent, sessionId, opened ?? {});
  }

  async selectAskingMode(): Promise<void> {
    const choice = this.choice('mode');
    const offered = this.opened.modes?.availableModes.map(({ id }) => id) ?? valuesOf(choice);
    const [modeId] = ASKING.flatMap((name) => offered.filter((id) => id.split('#').at(-1) === name));
    if (!modeId || modeId === this.mode) return;
    if (choice && !this.opened.modes) await this.choose(choice, modeId);
    else await this.agent.request('session/set_mode', { sessionId: this.id, modeId });
    this.mode = modeId;
  }

  /** Undefined goes back to the model that the agent began with. */
  async selectModel(model: string | undefined, title: string): Promise<void> {
    const choice = this.choice('model');
    const modelId = model ?? choice?.currentValue ?? this.opened.models?.currentModelId;
    if (model === this.model || !modelId) return;
    try {
      if (choice) await this.choose(choice, modelId);
      else await this.agent.request('session/set_model', { sessionId: this.id, modelId });
    } catch (error) {
      throw acpWords.refusal((t) => t.badModel(title, modelId, errorText(error)));
    }
    this.model = model;
  }

  private choice(category: string): Choice | undefined {
    return this.opened.configOptions?.find((option): option is Choice => {
      return option.type === 'select' && option.category === category;
    });
  }

  private async choose({ id: configId }: Choice, value: string): Promise<void> {
    await this.agent.request('session/set_config_option', { sessionId: this.id, configId, value });
  }
}

const valuesOf = (choice: Choice | undefined): string[] =>
  (choice?.options ?? []).flatMap((option) => ('group' in option ? option.options : option)).map(({ value }) => value);
