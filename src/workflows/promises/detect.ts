/** How much work a promise is for: one action, several steps, or something that should not hold up the chat. */
export type Size = 'light' | 'medium' | 'heavy';

export interface Commitment {
  /** The words that make it. */
  words: string;
  size: Size;
}

/** A promise is how a reply ends, and this bounds the work on a long one. */
const TAIL = 600;

const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join('|'), 'i');
const oneOf = (words: string): string => `(?:${words.trim().split(/\s+/).join('|').replaceAll('_', ' ')})`;

// Only verbs of work count, so "I'll keep that in mind" and 我会记住 need no rule of their own.
const ZH_WORK = oneOf(`
  继续 繼續 接着 接著 开始 開始 动手 着手 做 处理 處理 收尾 推进 搞定 完成 实现 执行 运行 跑 修 改 写 补 加上 添加 删 清 查 看一?下 看看
  读 定位 分析 调研 研究 调试 测试 验证 试 更新 同步 迁移 重构 优化 创建 生成 安装 装上 配置 部署 提交 合并 整理 梳理 解决`);
const ZH_SOON = oneOf('现在 現在 马上 馬上 立即 立刻 这就 接下来 接下來 下一步 下面 随后');
const EN_WORK = oneOf(`
  continue carry_on keep_(?:going|working) proceed go_ahead move_on pick_up resume start begin get_started finish
  complete wrap_up take_care handle tackle work_on do implement add write create build fix patch update change edit
  remove delete clean refactor migrate rename revert wire set_up install configure (?:re-?)?(?:run|generate|start|try)
  test verify check read look take_a_look dig investigate explore search examine inspect review audit research debug
  trace commit push merge deploy apply address make`);
const EN_FILLER = oneOf('now next then first also just quickly immediately');

const COMMITS = anyOf(
  `我(?:就|再|先|来|來|去|会|會|将|將|${ZH_SOON})[^，。,；;你您]{0,14}?${ZH_WORK}`,
  `我(?:继续|繼續|接着|接著|开始|開始|把[^，。,]{1,20}${ZH_WORK}|换个)`,
  `(?:^|，)(?:让我${ZH_WORK}|我${ZH_WORK}一下|下面开始${ZH_WORK})`,
  `(?:${ZH_SOON}|接着)，?我[^，。,你您]{0,14}?${ZH_WORK}`,
  `(?:^|，)(?:(?:现在|马上|立即|这就)(?:就|开始|去)+${ZH_WORK}|(?:正在)?继续(?:处理|推进|排查|修|做))`,
  `\\b(?:I'll|I will|I(?:'m| am) (?:now )?(?:going|about) to|let me)(?: ${EN_FILLER})* ${EN_WORK}\\b`,
  `\\b${EN_FILLER},? I(?:'ll| will):`,
  '^(?:continuing with|moving on to|proceeding (?:to|with))\\b',
  "^(?:I'm |I am )?(?:working on|doing|starting|running|fixing) .{1,60} now\\W*$",
);

/** It hangs on someone or something, is only on offer, or is for another day. */
const NOT_NOW = anyOf(
  '如果|如需|如有|若|假如|要是|一旦|只要|除非|的话|是否|要不要|还是|(?<!稍)等(?!级|于|价)|[^然随最]后[，,]?我|之后|随时|告诉我|给我看|发给我|贴给我|说一声',
  '(?<!不需要|无需|不用)[你您](?:先|确认|同意|批准|提供|选|说|回复)|请(?!稍|求)|建议|以后|今后|下次|明天|稍后|后台',
  '\\b(?:if|once|when(?:ever)?|after|unless|(?<!continue |keep going )until|as soon as|should|assuming|approv\\w+|please|let me know|say the word)\\b',
  '\\b(?:tomorrow|later|next time|from now on|going forward|in (?:the )?future|background|whatever)\\b',
  "^(?:just )?(?:send|give|tell|pick|choose|reply|say|share|paste|confirm)\\b.* I(?:'ll| will)",
);

/** It is negated, already done, or only about talking. */
const NOT_WORK = anyOf(
  '我[^，。,]{0,4}(?:不|没|无法|可以|能|停)|我[^，。,]{0,20}(?:了(?!解)|过[，。]|完毕)|已经?(?:修好|完成)\\W*$',
  '解释|总结|说明一下|回答|介绍|保持|记住|注意',
);

const HEAVY = anyOf(
  '巡检|排查|调研|研究|修复链路|逐[个一]|全部|所有|全面',
  '\\b(?:investigate|audit|research|every|all (?:the |of )?(?:remaining|other)|entire|whole)\\b',
);
const SEVERAL = anyOf(
  '剩[下余]|剩餘|其余|然后|并|实现|重构|迁移|阶段',
  '\\b(?:remaining|the rest|then|implement|refactor|migrate|phase)\\b',
);

/** The agent's own prose: no code, quotations, tables or emphasis. */
const proseOf = (reply: string): string =>
  reply
    .replace(/(```|~~~)[\s\S]*?(?:\1|$)/g, '\n\n□\n\n')
    .slice(-TAIL)
    .replace(/^ *[>|].*$/gm, '□')
    .replace(/`[^`\n]*`|“[^”\n]*”|"[^"\n]*"|「[^」\n]*」/g, '□')
    .replace(/[*_]{1,3}/g, '')
    .replaceAll('’', "'")
    .trim();

/** The commitment that a reply ends on, if it does. In doubt it does not: a false alarm is worse than a miss. */
export function detect(reply: string): Commitment | undefined {
  if (/▶\s*Next Up|^#+ *Next Up/im.test(reply)) return undefined;
  const lines = proseOf(reply)
    .split('\n')
    .filter((line) => line.trim());
  const last = lines.findLastIndex((line) => !/^\s*(?:[-+•]|\d+[.)、])/.test(line));
  const [line = '', ...list] = lines.slice(Math.max(0, last));
  if (/[?？]|吗/.test(line) || (list.length > 0 && !/[:：]\s*$/.test(line))) return undefined;
  const sentences = line.trim().split(/(?<=[。！])|(?<=[.!])\s+/);
  const words = sentences.at(-1) ?? '';
  const announces = list.length > 0 && /我[会将][:：]$/.test(words);
  const waits = sentences.slice(-2).some((sentence) => NOT_NOW.test(sentence));
  const from = announces ? 0 : words.search(COMMITS);
  if (from < 0 || waits || NOT_WORK.test(words.slice(from))) return undefined;
  const whole = [words, ...list].join('\n');
  const size =
    HEAVY.test(whole) || list.length > 3 ? 'heavy' : SEVERAL.test(whole) || list.length > 0 ? 'medium' : 'light';
  return { words: whole, size };
}

/** Whether a reply may end on a question or a condition. In doubt it does. */
export const awaitsPerson = (reply: string): boolean => /[?？吗]/.test(proseOf(reply)) || NOT_NOW.test(proseOf(reply));

const COMPLAINT = anyOf(
  '^你?(?:怎么|为什么|为啥|咋)又?(?:停|断|不动|不做|不继续|没动静|没反应|没继续|卡住|失忆)(?:下来)?[了啦呢啊]*$',
  '^你?(?:老|总|不)是?说了?(?:要)?继续.{0,10}$|^别等我(?:提醒|催)了?$|^你?还在(?:做|跑|干活)吗$',
  '^why (?:did|have) you stop(?:ped)?(?: again)?$|^you stopped(?: again)?$|^are you (?:stuck|still working)$',
  "^you said you(?:'d| would) (?:continue|carry on|keep going).{0,20}$",
);

/** The whole message asks why work has stopped. 服务怎么停了 is a question for the agent. */
export const isComplaint = (text: string): boolean =>
  text.length < 80 &&
  COMPLAINT.test(
    text
      .trim()
      .replaceAll('’', "'")
      .replace(/[\s?？!！。.…~]+$/, ''),
  );
