/** A question about a project that needs no understanding of its code. */
export interface Lookup {
  about: 'lines' | 'files' | 'history' | 'exists';
  /** A path, or for `history` a number of commits. */
  subject: string;
}

const ASKS: [Lookup['about'], RegExp][] = [
  [
    'lines',
    /多少行|几行|行数|代码量|\bwc -l\b|\bline counts?\b|\b(?:how many|count(?: the)?|number of) lines\b|\blines of code\b/i,
  ],
  [
    'history',
    /git ?(?:提交)?(?:记录|历史|日志)|提交(?:记录|历史|日志)|(?<=最近.{0,8})提交|\b(?:git|commit) (?:log|history)\b|(?<=\b(?:recent|latest|last|list|show)\b.{0,8})\bcommits?\b/i,
  ],
  [
    'files',
    /文件(?:列表|清单)|目录(?:结构|树)|(?:哪些|什么)文件|(?<=列出.{0,60})文件|^(?:ls|tree)\b|\bfile (?:list|tree)\b|\b(?:directory|folder) (?:structure|tree)\b|(?<=\b(?:list|show|what|which)\b.{0,10})\bfiles\b/i,
  ],
  ['exists', /是否存在|存不存在|在不在|在吗|存在|有没有|是否有|\bexists?\b|\b(?:is there|do we have)\b/i],
];

const FILLER_ZH =
  /请|帮我|帮忙|查看|查询|检查|统计|列出|显示|看看|一下|这个|当前|整个|项目|仓库|根目录|目录|文件夹|文件|代码|总共|一共|所有|最近|什么|里面|下面|[查看里中下的有都是了吗呢条次个]/g;
const FILLER_EN =
  /^(?:please|show|list|tell|me|check|whether|if|what|what's|which|is|are|does|do|there|has|have|the|a|an|all|this|our|my|in|of|for|under|inside|total|project|repo|repository|codebase|code|file|folder|directory|recent|latest|last|called|named)$/i;
/** A name that may hold spaces or Chinese, and so has to be set off by quotes or spaces. */
const NAME = /["“「`]([^"”」`]+)["”」`]|(?<=^|\s)(\S*\p{Script=Han}\.[a-z]\w*)(?=\s|$)/u;
const IS_FILE = /[./]\w|\w\/|\b(?:[A-Z]\w+file|README|LICENSE|[Ff]ile|folder|directory)\b|文件|目录/;
/** It means an attachment, or a file that the conversation knows. */
const THIS_FILE = /这个?文件(?!夹)|\bthis file\b/i;
const LONGEST = 200;

/** Only a text that says nothing else is a lookup: "is there a race in a.ts" is work for an agent. */
export function asLookup(task: string): Lookup | undefined {
  const text = task.normalize('NFKC').replace(/[\s.。?!]+$/, '');
  const [about, phrase] = (text.length <= LONGEST && ASKS.find(([, pattern]) => pattern.test(text))) || [];
  if (!about || !phrase) return undefined;
  const rest = text.replace(phrase, ' ');
  const whole = NAME.exec(rest);
  const name = whole?.[1] ?? whole?.[2];
  const words = (name ? rest.replace(name, ' ') : rest).replace(FILLER_ZH, ' ').split(/[\s,"“”「」`]+/);
  const left = [...(name ? [name] : []), ...words.filter((word) => word && !FILLER_EN.test(word))];
  const [subject = '', ...more] = left;
  const fits = about === 'history' ? /^\d*$/.test(subject) : subject === name || /^[\w./*@-]*$/.test(subject);
  if (more.length > 0 || !fits || (about === 'exists' && !(subject && IS_FILE.test(text)))) return undefined;
  return !subject && THIS_FILE.test(text) ? undefined : { about, subject };
}
