import { chatWords } from '../../../cards/chat.ts';
import { notice } from '../../../cards/common.ts';
import { doctorCard, doctorWords } from '../../../cards/doctor.ts';
import { firstWord } from '../../chat/parse.ts';
import type { Context, Workflow } from '../../chat/workflow.ts';
import { readConfig } from '../../config.ts';
import type { Needs } from '../needs.ts';
import type { AskFeishu } from './connections.ts';

type Dependencies = Needs<'config' | 'agents' | 'channels'>;

export function doctorWorkflow({ config, agents, channels }: Dependencies, askFeishu: AskFeishu): Workflow {
  async function run(ctx: Context, args: string): Promise<void> {
    const { word, rest } = firstWord(args);
    const fix = ['fix', '--fix', '修复'].includes(word);
    if (word && (!fix || rest)) throw doctorWords.refusal((t) => t.usage);
    if (fix && !ctx.isOwner) throw chatWords.refusal((t) => t.needs.owner);
    const edit = ctx.reply(notice('working', doctorWords[ctx.lang].checking));
    const { examine } = await import('./examine.ts');
    // Read again, since a setting broken after the start would stop the next one.
    const { problems } = readConfig();
    const cwd = ctx.chat.checkout?.folder ?? config.home;
    const installation = { config, problems, agents: agents.enabled, askFeishu, cwd, channels: channels.health() };
    edit(doctorCard(ctx.lang, await examine(installation, fix)));
  }

  return {
    commands: [
      {
        name: '/doctor',
        role: 'member',
        group: 'basics',
        ...doctorWords.help('doctor'),
        urgent: true,
        keepsButton: true,
        run,
      },
    ],
    routes: { health: () => channels.health() },
  };
}
