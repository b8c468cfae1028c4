const TAIL = 2000;
/** How many lines before its end an answer may ask, and still close by asking for a reply to that. */
const CLOSING_LINES = 12;

const ENDS_ASKING = /[?？][*_`"”）)\s]*$/;
const QUESTION_MARK = /\?(?![\w.])|？/;
const OPTION = /^(?:[-*]\s|•|\**(?:\d+|[A-Za-z])[.)、]|\[\w\])/;
const INVITES_REPLY =
  /\b(?:let me know|tell me|I(?:'d)? (?:recommend|suggest))\b|告诉我|请(?:回复|确认|选择)|我(?:建议|推荐)/i;

/** Whether an agent's answer ends on a question, perhaps followed by its options or by "Let me know". */
export function endsInQuestion(answer: string): boolean {
  const lines = answer
    .slice(-TAIL)
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => /[\p{L}\p{N}]/u.test(line));
  const closing = lines.at(-1) ?? '';
  const beforeOptions = lines.findLast((line) => !OPTION.test(line)) ?? '';
  if (ENDS_ASKING.test(closing) || ENDS_ASKING.test(beforeOptions)) return true;
  return INVITES_REPLY.test(closing) && lines.slice(-CLOSING_LINES).some((line) => QUESTION_MARK.test(line));
}
