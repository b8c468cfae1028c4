import { unusable } from '../../../cards/agents.ts';
import type { PickerView } from '../../../cards/basics/agent.ts';
import { pickerCard, agentChoiceWords as words } from '../../../cards/basics/agent.ts';
import { chatWords } from '../../../cards/chat.ts';
import { notice } from '../../../cards/common.ts';
import { jobWords } from '../../../cards/jobs.ts';
import type { Lang } from '../../../cards/wording.ts';
import { DEFAULT_PROFILE } from '../../agents/accounts/profiles.ts';
import type { Agent } from '../../agents/agent.ts';
import type { Agents } from '../../agents/agents.ts';
import { firstWord, unquote } from '../../chat/parse.ts';
import type { Command, Context, Workflow } from '../../chat/workflow.ts';
import { isWider, MODES, policyOf } from '../../permissions/modes.ts';
import { WITHOUT_AUTO } from '../../sessions/auto-fallback.ts';
import type { Needs } from '../needs.ts';
import { narrow } from './narrowing.ts';

type Dependencies = Needs<'agents' | 'store' | 'sandbox' | 'conversations' | 'sessions'>;

/** As long as `use` or 切换到. */
const FILLER_LENGTH = 3;
const DEFAULT_MODEL = 'default';
const LANGS: Record<Lang, RegExp> = { zh: /^(zh|cn|chinese|中)/, en: /^(en|英)/ };

/** The one word of a choice. With more, it is no choice, or they would be dropped. */
function onlyWord(args: string): string {
  const { word, rest } = firstWord(unquote(args));
  return /^(mode|模式)?$/i.test(rest) ? word : '';
}

/** The agent that a person has named, or a refusal that says how to install it. */
export async function pickUsable(agents: Agents, typed: string): Promise<Agent> {
  const agent = agents.pick(unquote(typed));
  const health = agent.installed() ? undefined : await agent.check();
  if (health && health.state !== 'ready') throw unusable(agent.title, health);
  return agent;
}

const offer = (ctx: Context, picker: PickerView): unknown => ctx.reply(pickerCard(ctx.lang, picker));

/** The settings of a chat. Each command is a picker when given no argument. */
export function choiceWorkflow({ agents, conversations, sessions, sandbox, store }: Dependencies): Workflow {
  async function agent(ctx: Context, args: string): Promise<void> {
    const t = words[ctx.lang];
    ctx.project();
    if (!args) {
      const options = agents.enabled.map((other) => ({
        value: other.name,
        about: other.installed() ? other.title : t.missing(other.title),
      }));
      return void offer(ctx, { command: '/agent', title: t.pickAgent, current: ctx.chat.agent, options });
    }
    const chosen = await pickUsable(agents, args);
    // A name is found among other words too, and those may be a task.
    const others = args.normalize('NFKC').replace(new RegExp(`${chosen.name}|code|cli|[^\\p{L}]`, 'giu'), '');
    if (others.length > FILLER_LENGTH) throw words.refusal((texts) => texts.agentAlone(chosen.name));
    conversations.handOver(ctx, () =>
      ctx.chat.prefer((preferences) => Object.assign(preferences, { agent: chosen.name }), ctx.person),
    );
    ctx.reply(notice('done', t.agentSet(chosen.name), t.agentHint(chosen.title)));
  }

  /** Claude Code has to be launched again for another model, and for `auto`. */
  function jobWarning({ chat, lang }: Context): string[] {
    const count = conversations.existing(chat)?.jobs.length ?? 0;
    return count > 0 ? [jobWords[lang].warning(count)] : [];
  }

  function model(ctx: Context, args: string): void {
    const { chat, lang } = ctx;
    const t = words[lang];
    const { path } = ctx.project();
    const { models } = agents.get(chat.agent);
    if (!args) {
      const options = [DEFAULT_MODEL, ...models].map((value) => ({ value }));
      const current = chat.model() ?? DEFAULT_MODEL;
      return void offer(ctx, { command: '/model', title: t.pickModel, current, options, hint: t.otherModel });
    }
    const typed = unquote(args).normalize('NFKC');
    const name = [DEFAULT_MODEL, ...models].find((known) => known === typed.toLowerCase()) ?? typed;
    if (!/^\w[\w.:/@[\]-]{0,199}$/.test(name)) throw words.refusal((texts) => texts.badModel(typed));
    chat.prefer((preferences) => {
      if (name === DEFAULT_MODEL) delete preferences.models[chat.agent];
      else preferences.models[chat.agent] = name;
    }, ctx.person);
    // A usage limit may cover only the model that was in use.
    for (const session of sessions.of(chat.id)) {
      if (session.state === 'limited' && session.agent === chat.agent && session.project.path === path)
        session.instruct({ type: 'use-model', model: chat.model() });
    }
    ctx.reply(notice('done', t.modelSet(name), [t.fromNextTurn, ...jobWarning(ctx)].join('\n')));
  }

  async function mode(ctx: Context, args: string): Promise<void> {
    const t = words[ctx.lang];
    const { path } = ctx.project();
    const chosen = MODES.find((name) => name === onlyWord(args));
    if (!chosen) {
      const options = MODES.map((value) => ({ value, about: t.modes[value] }));
      const hint = args && t.unknownMode(args);
      return void offer(ctx, { command: '/mode', title: t.pickMode, current: ctx.chat.mode, options, hint });
    }
    if ((chosen === 'auto' || chosen === 'bypass') && !ctx.isOwner)
      throw chatWords.refusal((texts) => texts.needs.owner);
    if (chosen === 'sandbox') await sandbox.require();
    // Its gateway may have been mended. If not, the first command finds that out again.
    if (chosen === 'auto' && agents.get(ctx.chat.agent).cannotJudge) {
      store.marks(WITHOUT_AUTO).delete(ctx.chat.choicesIn(ctx.project()).profiles[ctx.chat.agent] ?? DEFAULT_PROFILE);
    }
    const change = { from: ctx.chat.mode, to: chosen, by: ctx.person };
    const affected = sessions.of(ctx.chat.id).filter(({ project }) => project.path === path);
    // Until a mode is chosen, work on a branch, such as a schedule's, has another than the chat shows.
    const before = affected.map((session) => ({ session, from: ctx.chat.modeIn(session.checkout) }));
    ctx.chat.prefer((preferences) => Object.assign(preferences, { mode: chosen }), ctx.person);
    const stopped = await Promise.all(before.map(({ session, from }) => narrow(session, agents, { ...change, from })));
    if (chosen === 'sandbox') await Promise.all(affected.map((session) => session.enterSandbox(ctx.person)));
    const since = chosen === 'sandbox' || isWider(policyOf(change.from), policyOf(chosen)) ? t.fromNow : t.fromNextTurn;
    const lines = [t.modes[chosen], since, ...(stopped.includes(true) ? [t.stoppedForMode] : [])];
    if ((change.from === 'auto') !== (chosen === 'auto') || (chosen === 'sandbox' && change.from !== chosen))
      lines.push(...jobWarning(ctx));
    ctx.reply(notice('done', t.modeSet(chosen), lines.join('\n')));
  }

  function language(ctx: Context, args: string): void {
    const lang = (['zh', 'en'] as const).find((name) => LANGS[name].test(onlyWord(args)));
    if (!lang) {
      const options = [
        { value: 'zh', about: '中文' },
        { value: 'en', about: 'English' },
      ];
      const { pickLang: title, unknownLang } = words[ctx.lang];
      return void offer(ctx, { command: '/lang', title, current: ctx.lang, options, hint: args && unknownLang(args) });
    }
    ctx.chat.choose({ lang }, ctx.person);
    ctx.reply(notice('done', words[lang].langSet));
  }

  const declare = (name: 'agent' | 'model' | 'mode' | 'lang', run: Command['run']): Command => ({
    name: `/${name}`,
    role: 'member',
    group: name === 'agent' || name === 'model' ? 'agents' : 'basics',
    ...words.help(name),
    run,
  });
  return {
    commands: [declare('agent', agent), declare('model', model), declare('mode', mode), declare('lang', language)],
  };
}
