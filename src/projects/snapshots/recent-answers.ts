// Stored objects never change, and a confirmed undo asks about them all that its preview did.

const MAX_ANSWERS = 16;
const MAX_BYTES = 128 * 1024;

/** Oldest first. All projects share it, so that its size does not grow with their number. */
const answers = new Map<string, Buffer>();

/** What `ask` answers, unless the same was asked lately. */
export async function recall(question: string, ask: () => Promise<Buffer>): Promise<Buffer> {
  const answer = answers.get(question) ?? (await ask());
  // An object that git reports as missing may yet be stored.
  if (question.length + answer.length > MAX_BYTES || answer.includes(' missing\n')) return answer;
  answers.delete(question);
  answers.set(question, answer);
  for (const oldest of [...answers.keys()].slice(0, -MAX_ANSWERS)) answers.delete(oldest);
  return answer;
}

export const forgetAnswers = (): void => answers.clear();
