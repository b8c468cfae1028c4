import type { CrewTopic } from '../../../cards/crew/words.ts';

/** One thing that a task asks for, and whom it names for that. */
export interface Clause {
  topic?: CrewTopic;
  agent?: string;
  /** It rules this agent out: "don't use codex". */
  avoids?: string;
  /** It forbids changes: "don't modify anything". */
  forbids: boolean;
}

const ASKS_FOR_PLAN = /(?:写|出|做|给|提|制定).{0,20}(?:方案|计划|建议)$/;

/** The earliest of these in a clause is what it asks for. In "review the fix", the fix is only the object. */
const VERBS: [CrewTopic, RegExp][] = [
  [
    'diagnose',
    /排查|诊断|定位.{0,20}(?:原因|根因|问题)|^定位$|\b(?:diagnose|troubleshoot|investigate|track down|root.cause)\b/,
  ],
  [
    'fix',
    /[查找] ?(?:一?下|一?个)? ?bug|(?<![的次些])(?:修(?!改)|解决)(?!复?[后过完]的)|\b(?:fix|debug|repair|resolve|^address|(?:find|hunt)(?: \w+)? bugs?)\b/,
  ],
  ['review', /审查|审核|评审|审计|走查|检查|\b(?:review|audit|inspect|check)\b/],
  [
    'analyse',
    /分析|解释|讲讲|讲解|说明|总结|梳理|对比|比较一?下|[找查].{0,12}原因|\b(?:compare|tell me|(?:figure|find|work) out|find the cause|analy[sz]e|explain|describe|summari[sz]e|walk me through)\b/,
  ],
  [
    'plan',
    /规划|设计(?![稿图文]|的)|评估|\b(?:plan|design|evaluate|assess|estimate|propose|suggest|outline|(?:write|draft|make|create) (?:an? )?(?:\w+ )?(?:plan|proposal))\b/,
  ],
  ['read', /读(?!取)|看一?下|看看|查看|\b(?:read|look (?:at|into|through)|take a look|show)\b/],
  [
    'test',
    /[写跑补加做].{0,20}(?:测试|单测)|运行.{0,8}测试|测一?下|测试一下|^测试|\b(?:(?:write|run|add)(?: \w+){0,3} tests?|(?<!(?:the|this|a) )test)\b/,
  ],
  [
    'refactor',
    /(?<![的次些])(?:重构|优化|改进)(?![后过]的|方案$|思路|建议)|\b(?:refactor|optimi[sz]e|improve|restructure|clean up|speed up)\b/,
  ],
  [
    'change',
    /(?<![的次些])(?:修改|(?<!修)改(?!动)|加(?![载密])|实现|开发|新增|新建|创建|删|写|做|换|升级|更新|迁移|搭建|接入|支持|去掉|移除|调整|拆分|合并|重命名|生成|完善|补充|翻译成)(?![后过]?的|原理|方案$|思路|建议)|(?<!\b(?:the|this|that|my|a) )\b(?:change|modify|add|implement|develop|build|create|write|make|remove|delete|rename|replace|update|upgrade|bump|migrate|rewrite|edit|move)\b|^(?:get rid of|support|convert|translate|extract|split|merge|revert|set|enable|disable|drop|handle|generate|install)\b/,
  ],
];

/** These decide only where no verb does. */
const NOUNS: [CrewTopic, RegExp][] = [
  ['review', /代码质量|安全|\b(?:quality|security)\b/],
  ['analyse', /原理|架构|\b(?:architecture|analysis)\b/],
  ['plan', /方案|\bplanning\b/],
  ['fix', /bug|报错|崩溃|\b(?:crash\w*|broken)\b/],
  ['test', /测试|单测|\btests\b/],
];

const QUESTION =
  /为什么|为何|为啥|怎么|如何|是什么|什么意思|^(?:why|how|what|where|which|should|is|are|does|can|do (?:we|i|you)|any)\b/;
/** These ask only ahead of a verb: 哪些地方可以优化, but 加个提示问是否继续. */
const ASKING = /有什么|哪些|哪里|是否|有没有|(\p{Script=Han})不\1/u;
/** Chinese puts the object first after these: 给 review 页面加个按钮. */
const OBJECT_FIRST = /^(?:把|将|给(?![出我个])|在|按|根据)/;
const NEGATED =
  /^(?:先|但是?|but )?(?:不要|不用|不必|无需|别|不(?=[改修动])|don'?t|do not|no need|no |without|never|not )/;
const NO_CHANGES =
  /[改修动](?:复|任何(?:代码|文件|东西|内容|地方)|代码|文件|它)?$|(?:chang|modify|edit|touch|fix)\w*(?: (?:anything|any (?:code|files?|changes)|it|(?:the )?code|files))?(?: yet)?$/;
/** A 不要改 with no object after it is about what came just before, as in 接口不要改, so no clause begins there. */
const BETWEEN =
  /[,;。!?\n]|\.\s|(?<!合)并且?(?![发行])|然后|之后|完成后|[写做]完|最后|接着|再(?!次)|(?=不要(?![改动](?:$|[,;。!]))|\bwithout\b)|[+&](?= ?(?:review|审查))|\b(?:and|then|but)\b/;
const POLITE = /^(?:\s|请你?|帮我|帮忙|麻烦|能不能|可不可以|能否|先|只|please|can you|could you|first|just|only)+/;

export const writes = (topic: CrewTopic | undefined): boolean =>
  topic === 'change' || topic === 'refactor' || topic === 'fix' || topic === 'test';

function topicOf(text: string): CrewTopic | undefined {
  if (ASKS_FOR_PLAN.test(text) && !QUESTION.test(text)) return 'plan';
  const verbs = VERBS.map(([topic, pattern]) => ({ topic, at: text.search(pattern) }))
    .filter(({ at }) => at >= 0)
    .sort((a, b) => a.at - b.at);
  const [first] = verbs;
  if (QUESTION.test(text) && !(first?.at === 0 && first.topic !== 'test')) return 'analyse';
  const verbAt = verbs.find(({ topic }) => topic !== 'test')?.at ?? text.length;
  if (first && ASKING.test(text.slice(0, verbAt))) return 'analyse';
  if (!first) return /^[把将]/.test(text) ? 'change' : undefined;
  const change = OBJECT_FIRST.test(text) ? verbs.findLast(({ topic }) => topic !== 'test') : undefined;
  // 做 takes its meaning from the word after it: 做个 review.
  const leaning =
    text[first.at] === '做' ? verbs.find(({ topic }) => topic === 'review' || topic === 'analyse') : undefined;
  return (leaning ?? (writes(change?.topic) && !writes(first.topic) ? change : first))?.topic;
}

/** "Use codex" names an agent. "Fix the codex driver" and "CLAUDE.md" do not. */
function naming(agents: string[]): RegExp {
  const name = `(${agents.map((agent) => agent.replace(/\W/g, '\\$&')).join('|')})(?:[ -]?(?:code|cli))?(?![\\w./'-])`;
  const before = '^|@|^使?用|[让请叫由]|交给|派给|\\b(?:ask|have|let|get|tell)|^(?:use|using|with)';
  return new RegExp(`(?:${before})\\s*${name}(?!\\s*的)\\s*(?::|来|去|to\\b)?|\\b(?:with|using|via|by) ${name}$`);
}

export function clausesOf(task: string, agents: string[]): Clause[] {
  const named = naming(agents);
  const parts = task.split(BETWEEN).map((part) => part.replace(POLITE, '').trim());
  const clauses = parts.map((part): Clause => {
    if (NEGATED.test(part)) {
      const [, ahead, behind] = named.exec(part.replace(NEGATED, '').trim()) ?? [];
      return { avoids: ahead ?? behind, forbids: NO_CHANGES.test(part) };
    }
    const match = named.exec(part);
    const text = part.replace(named, ' ').replace(POLITE, '').trim();
    return { topic: topicOf(text), agent: match?.[1] ?? match?.[2], forbids: false };
  });
  if (clauses.some(({ topic }) => topic)) return clauses;
  return [{ topic: NOUNS.find(([, pattern]) => pattern.test(task))?.[0], forbids: false }, ...clauses];
}
