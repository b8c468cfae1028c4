import * as z from 'zod';
import { chatWords } from '../../../cards/chat.ts';
import { rulesCard, ruleWords } from '../../../cards/rules.ts';
import { unquote } from '../../chat/parse.ts';
import { action, type Context, type Workflow } from '../../chat/workflow.ts';
import { Rule, sameRule } from '../../permissions/rules.ts';
import { readRule } from '../../permissions/typed-rule.ts';
import type { Needs } from '../needs.ts';

const ADD = /^(?:(?:add|allow)\b|添加|新增|允许)[\s:：]*/i;
const CODE_FENCE = /^\s*```(?:\w*$)?|```\s*$/gm;
const MOST_AT_ONCE = 30;

/** The saved rules: what people have allowed permanently. */
export function ruleWorkflow({ rules, conversations }: Needs<'rules' | 'conversations'>): Workflow {
  const showRules = (ctx: Context): void => {
    const project = ctx.project();
    const session = conversations.existing(ctx.chat)?.rules ?? [];
    ctx.reply(rulesCard(ctx.lang, { project, saved: rules.of(project.path), session }));
  };

  /** Adds every line as a rule, or none if one cannot be a rule. */
  async function add(ctx: Context, typed: string): Promise<void> {
    if (!ctx.isOwner) throw chatWords.refusal((t) => t.needs.owner);
    const { project, folder } = ctx.checkout();
    const lines = typed
      .replace(CODE_FENCE, '')
      .split('\n')
      .filter((line) => line.trim());
    if (lines.length === 0) throw ruleWords.refusal((t) => t.usage);
    if (lines.length > MOST_AT_ONCE) throw ruleWords.refusal((t) => t.tooMany(MOST_AT_ONCE));
    const saved = await Promise.all(lines.map((line) => readRule(line, folder)));
    ctx.signal.throwIfAborted();
    for (const rule of saved) rules.add(project.path, rule);
    ctx.reply(rulesCard(ctx.lang, { project, saved, session: [], added: true }));
  }

  async function run(ctx: Context, args: string): Promise<void> {
    if (ADD.test(args)) await add(ctx, args.replace(ADD, ''));
    else if (/^(list|ls)?$/i.test(unquote(args))) showRules(ctx);
    else throw ruleWords.refusal((t) => t.usage);
  }

  return {
    commands: [{ name: '/rules', role: 'member', group: 'access', ...ruleWords.help('rules'), run }],
    actions: [
      action({
        name: 'remove-rule',
        role: ({ saved }) => (saved ? 'owner' : 'member'),
        data: z.object({ project: z.string(), saved: z.boolean(), rule: Rule }),
        run(ctx, { project, saved, rule }) {
          if (saved) rules.remove(project, rule);
          else conversations.existing(ctx.chat)?.keepRules((other) => !sameRule(other, rule));
          showRules(ctx);
        },
      }),
    ],
  };
}
