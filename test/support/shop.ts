/** Makes a project called shop and chooses it in the chat. Resolves to its path. */
export async function inShop(bot, chat, options = undefined) {
  const path = await bot.project('shop', options);
  await chat.ask('/project shop', /shop/);
  return path;
}

/** The prompts that began a turn of the scripted Claude model, in order. */
export const promptsOf = (claude) =>
  claude.requests.filter(({ kind, toolResult }) => kind === 'main' && !toolResult).map(({ prompt }) => prompt);

/** Everything that the scripted Claude model was last shown, as one text. */
export const lastContext = (claude) =>
  JSON.stringify(claude.requests.findLast(({ kind }) => kind === 'main').body.messages);

/** Keeps the scripted model from answering prompts that contain `word`, until `release` is called. */
export function holdModel(model, word) {
  const hold = { reached: 0, release: () => {} };
  const released = new Promise((resolve) => {
    hold.release = resolve;
  });
  model.script = async ({ kind, prompt }) => {
    if (kind === 'side' || !prompt.includes(word)) return;
    hold.reached++;
    await released;
  };
  return hold;
}
