import { type Card, card, choice, command, facts, note, text } from '../card.ts';
import { type Lang, wording } from '../wording.ts';

export const agentChoiceWords = wording({
  zh: {
    help: {
      agent: ['切换智能体', '[名称]'],
      model: ['切换模型', '[名称]'],
      mode: ['设置哪些操作需要先询问', '[名称]'],
      lang: ['切换语言', '[zh | en]'],
    },
    current: (value: string) => `当前：${value}`,
    pickAgent: '选择智能体',
    missing: (title: string) => `${title}（未安装）`,
    unknown: (typed: string, names: string[]) => `没有叫 ${typed} 的智能体。可以用：${names.join('、')}`,
    notEnabled: (name: string) => `${name} 还没有启用。请把它加入 LARKMUX_AGENTS，然后重启 larkmux。`,
    agentSet: (name: string) => `已切换到 ${name}`,
    agentHint: (title: string) => `接下来的消息交给 ${title}。每个智能体的对话都会保留。`,
    pickModel: '选择模型',
    otherModel: '其他模型：/model <名称>',
    badModel: (typed: string) => `${typed} 不像是模型名。发送 /model 查看可选项。`,
    modelSet: (name: string) => `模型已设为 ${name}`,
    fromNextTurn: '从下一条消息起，对这个聊天里的所有人生效。',
    fromNow: '立即对这个聊天里的所有人生效，包括排队中和进行中的任务。',
    stoppedForMode: '有一个任务无法中途收紧权限，已经停止；点它的「继续」可以在新模式下接着做。',
    pickMode: '选择模式',
    unknownMode: (typed: string) => `没有 ${typed} 这个模式。`,
    modeSet: (name: string) => `模式已设为 ${name}`,
    modes: {
      ask: '改文件、运行命令前都先询问',
      edits: '可以直接改项目里能撤销的文件，运行命令仍要询问',
      sandbox: '改项目文件、在沙箱里运行命令都不询问；离开沙箱、访问新主机、推送和无法撤销的删除仍要询问',
      plan: '只读，不改任何东西',
      auto: '由智能体自己判断要不要询问（仅管理员可设置）',
      bypass: '一律不询问（仅管理员可设置）',
    },
    unknownLang: (typed: string) => `没有 ${typed} 这种语言。`,
    agentAlone: (name: string) => `/agent 后面只写名称。请先发送 /agent ${name}，再另发一条消息说明任务。`,
    pickLang: '选择语言',
    langSet: '已切换为中文',
  },
  en: {
    help: {
      agent: ['Switch agent', '[name]'],
      model: ['Switch model', '[name]'],
      mode: ['Set what the agent has to ask for', '[name]'],
      lang: ['Switch language', '[zh | en]'],
    },
    current: (value) => `Now: ${value}`,
    pickAgent: 'Choose an agent',
    missing: (title) => `${title} (not installed)`,
    unknown: (typed, names) => `There is no agent called ${typed}. Use one of: ${names.join(', ')}`,
    notEnabled: (name) => `${name} is not switched on. Add it to LARKMUX_AGENTS and restart larkmux.`,
    agentSet: (name) => `Switched to ${name}`,
    agentHint: (title) => `Messages now go to ${title}. Each agent keeps its conversation.`,
    pickModel: 'Choose a model',
    otherModel: 'Any other: /model <name>',
    badModel: (typed) => `${typed} does not look like a model's name. Send /model to see some.`,
    modelSet: (name) => `Model set to ${name}`,
    fromNextTurn: 'It applies from the next message, to everyone in this chat.',
    fromNow: 'It applies at once to everyone in this chat, and to work that is queued or running.',
    stoppedForMode:
      'A turn that could not be restricted halfway was stopped. Press its Continue to go on in the new mode.',
    pickMode: 'Choose a mode',
    unknownMode: (typed) => `There is no mode called ${typed}.`,
    modeSet: (name) => `Mode set to ${name}`,
    modes: {
      ask: 'Asks before edits and commands',
      edits: 'Edits project files that can be restored; commands still ask',
      sandbox: 'Edits, and runs commands in a sandbox; leaving it, a new host, a push and deleting for good still ask',
      plan: 'Read-only',
      auto: 'The agent judges what to ask for (set by owners only)',
      bypass: 'Asks for nothing (set by owners only)',
    },
    unknownLang: (typed) => `There is no language called ${typed}.`,
    agentAlone: (name) => `/agent takes only a name. Send /agent ${name}, and then the task as a message of its own.`,
    pickLang: 'Choose a language',
    langSet: 'Switched to English',
  },
});

export interface PickerView {
  command: string;
  title: string;
  current: string;
  options: { value: string; about?: string }[];
  hint?: string;
}

export function pickerCard(lang: Lang, view: PickerView): Card {
  const explained = view.options.flatMap(({ value, about }): [string, string][] => (about ? [[value, about]] : []));
  return card('neutral', view.title, [
    text(agentChoiceWords[lang].current(view.current)),
    explained.length > 0 && facts(explained),
    view.hint && note(view.hint),
    view.options.map(({ value }) =>
      choice(value, command(view.command, value), value === view.current ? 'primary' : 'default'),
    ),
  ]);
}
