import { firstWord, unquote } from '../../chat/parse.ts';
import { digest } from '../../store/store.ts';

const NAME_LENGTH = 64;
const QUOTED_START = /^(?:"[^"]*"|“[^”]*”|'[^']*'|‘[^’]*’|「[^」]*」|《[^》]*》|`[^`]*`)/;

const ACKNOWLEDGEMENTS =
  /^(?:ok(?:ay)?|k|yes|yep|yeah|sure|thanks?(?:you)?|thx|gotit|(?:th(?:is|at)|it|all)?(?:sounds|looks)?(?:good|great|fine)(?:tome)?|(?:nice|good|great)(?:work|job)|welldone|perfect|awesome|alot|(?:very|so)much|nice|cool|lgtm|go(?:on|ahead)?|start|run|continue|proceed|[好嗯哦噢行对是哈赞]|收到|明白|了解|知道了|谢谢[你您]?|多谢|辛苦|继续|开始|(?:看起来|看着|我觉得|我看)?(?:不错|[挺很]好|没问题|可以)|[干做]得[好棒]|完美|感谢|[的了吧啊呀嘞滴啦])*$/;
const LONGEST_ACKNOWLEDGEMENT = 32;
/** Feishu writes its emoji as names in brackets. One that is not listed may be a requirement, so it is kept. */
const EMOJI =
  /\[(?:\+1|thumbsup|like|done|onit|get|smile|laugh|applause|clap|muscle|fingerheart|heart|party|fire|salute|facepalm|完成|感谢|加油|比心|鼓掌|微笑|呲牙|大笑|笑哭|偷笑|捂脸|爱心|玫瑰|撒花|击掌|抱拳|敬礼|思考|狗头|送你小红花|我看行)\]/g;

/** A message that asks for nothing: 好的, ok, +1, or only emoji, such as `[赞]`, and punctuation. */
export function isAcknowledgement(text: string): boolean {
  const bare = text
    .normalize('NFKC')
    .toLowerCase()
    .replace(EMOJI, '')
    .replace(/^\s*\+1\s*$|[^\p{L}\p{N}]/gu, '');
  return bare.length <= LONGEST_ACKNOWLEDGEMENT && ACKNOWLEDGEMENTS.test(bare);
}

/** Like `firstWord`, where punctuation ends the word as a space does: `cs-plan：再加短信登录`. */
export const splitStep = (text: string): { word: string; rest: string } =>
  firstWord(text.replace(/^([\s/／]*[a-z-]+)[,:，：。；！？]+/i, '$1 '));

/** `<name> [description]`, either of them quoted or not. An apostrophe in the description is only an apostrophe. */
export function splitProposal(args: string): { title: string; description: string } {
  const first = (QUOTED_START.exec(args) ?? /^[^\s，：。；]*/.exec(args))?.[0] ?? '';
  const rest = args
    .slice(first.length)
    .replace(/^[\s,:，：。；]+/, '')
    .trim();
  const title = unquote(first).replace(/[:,]$/, '');
  return { title, description: QUOTED_START.exec(rest)?.[0] === rest ? unquote(rest) : rest };
}

/** OpenSpec takes only lower-case ASCII names. Any other title gets its ASCII part, and a suffix made from `seed`. */
export function changeName(title: string, seed: string): string {
  const plain = title.normalize('NFKC').toLowerCase();
  const slug = (plain.match(/[a-z0-9]+/g) ?? []).join('-');
  if (/^[ -~]+$/.test(plain) && slug && slug !== 'archive' && slug.length <= NAME_LENGTH) return slug;
  return `${slug.slice(0, NAME_LENGTH).replace(/-$/, '') || 'change'}-${digest(seed).slice(0, 6)}`;
}
