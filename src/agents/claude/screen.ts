import stripAnsi from 'strip-ansi';

/** What Claude Code's screen shows. */
export type Screen = { text: string } & (
  | {
      kind: 'box';
      /** What has been typed; a suggestion shown in an empty box does not count. */
      typed: string;
      /** The box would run its text in a shell. */
      shell: boolean;
      working: boolean;
      /** The model's API failed, and this line says when it will be tried again. */
      retry?: string;
      /** The spinner says that a hook has been running for a while: `running Stop hooks`. */
      runningHook?: string;
      /** The first word of the permission mode: `manual`, `accept`, `plan` or `auto`. A hint can hide it. */
      mode?: string;
      /** Claude Code's own last remark, if nothing has followed it. */
      notice?: string;
      /** Invisible characters were removed from the prompt, which now waits for a second Enter. */
      review: boolean;
      /** A dialog waits above the box, and gets no keys until the box is empty. */
      holdsUpDialog: boolean;
      /** Another Ctrl-C would end the program. */
      aboutToExit: boolean;
    }
  | { kind: 'trust'; folder: string; yesSelected: boolean }
  /** The menu that opens by itself at a subscription's limit. */
  | { kind: 'limit-menu' }
  | { kind: 'dialog'; fromSubagent: boolean }
  | { kind: 'exited'; bySignal: boolean; noConversation: boolean }
  | { kind: 'blank' }
);

/** Only the input box has a no-break space after its mark: past prompts and menus have a plain one. */
const BOX_LINE = '^[❯!]\u00a0';
const MODE_LINE = '^  (-- [A-Z]+ -- )?(⏸|⏵⏵) ';
const BOX_ROW = '#{C/r:^❯\u00a0}';

/** tmux formats, so that the check and the keys are one step. */
export const BOX_SHOWN = `#{||:#{C/r:${BOX_LINE}},#{C/r:${MODE_LINE}}}`;
export const BOX_READY = `#{&&:${BOX_ROW},#{e|>=:#{e|+:#{cursor_y},1},${BOX_ROW}}}`;
export const BOX_EMPTY = `#{&&:#{==:#{cursor_x} #{e|+:#{cursor_y},1},2 ${BOX_ROW}},#{==:#{C/r:^❯\u00a0 *[^ ]},0}}`;

/** Use this only where vim mode is known to be on: its normal mode looks just like a box without vim. */
export const VIM_NORMAL = `#{&&:${BOX_SHOWN},#{==:#{C/r:^  -- INSERT --},0}}`;

export const LIMIT_MENU = `#{&&:#{C/r:^  . [0-9]. .*limit to reset},#{==:${BOX_SHOWN},0}}`;

export const inMode = (mode: string): string => `#{C/r:${MODE_LINE}${mode} }`;

const isRule = (line = ''): boolean => line.startsWith('──');
// biome-ignore lint/suspicious/noControlCharactersInRegex: this is the escape sequence for dim text
const DIM = /\u001b\[(?:0;)?2m/;

/** Reads a capture, with or without its escape sequences. */
export function readScreen(capture: string): Screen {
  const styled = capture.split('\n');
  const lines = styled.map((line) => stripAnsi(line));
  const text = lines.join('\n').trimEnd();
  if (!text) return { kind: 'blank', text };
  const dead = /^Pane is dead \((?:status (\d+)|signal)/.exec(text.slice(text.lastIndexOf('\n') + 1));
  if (dead) {
    // Claude Code catches some signals, and then exits with 128 plus their number.
    return {
      kind: 'exited',
      text,
      bySignal: Number(dead[1] ?? 128) >= 128,
      noConversation: /No conversation found/.test(text),
    };
  }
  const row = boxRow(lines);
  const end = lines.findIndex((line, index) => index > row && isRule(line));
  const footer = lines.slice(end + 1).join('\n');
  if (row < 0 || end < 0 || isPrompting(footer)) return readDialog(text, lines);

  const above = lines.slice(0, Math.max(0, row - 1));
  const suggestion = DIM.test(styled[row]?.split('\u00a0')[1] ?? '');
  const typed = suggestion ? '' : lines.slice(row, end).join('\n').slice(2).trim();
  // The spinner's line is the last that starts at the margin; the model's own text is indented.
  const spinner = above.findLast((line) => /^\S/.test(line)) ?? '';
  return {
    kind: 'box',
    text,
    typed,
    shell: lines[row]?.startsWith('!') ?? false,
    working: footer.includes('esc to interrupt') || /^\S Waiting for \d+ background/.test(spinner),
    retry: /^[^●❯].*retrying/i.test(spinner) ? spinner.slice(2).trim() : undefined,
    runningHook: /^[^●❯].*\((running [\w ]*hooks?)\b.* \d+s\b/.exec(spinner)?.[1],
    mode: new RegExp(`${MODE_LINE}(\\w+)`, 'm').exec(footer)?.[3],
    notice: noticeOf(above),
    review: `${above.at(-1)}${footer}`.includes('review your prompt'),
    holdsUpDialog: above.slice(-3).some((line) => line.includes('Send or clear your message')),
    aboutToExit: footer.includes('again to exit'),
  };
}

/** The dialogs of `auto` behind a gateway that drops its safety check: one for the session, then one for each call. */
export const cannotJudge = (screen: string): boolean =>
  /^ +Auto mode can't check actions in this session(, so this one needs your approval)? *$/m.test(screen);

/** Whether the box holds only a prompt that a hook has blocked, which Claude Code puts back there. */
export function holdsBlockedPrompt(screen: Screen): boolean {
  if (screen.kind !== 'box' || !screen.typed) return false;
  const [, original = ''] = /Original prompt:(.*)/s.exec(screen.notice ?? '') ?? [];
  return original.replace(/\s/g, '') === screen.typed.replace(/\s/g, '');
}

export const lastLines = ({ text }: Screen): string => text.split('\n').filter(Boolean).slice(-12).join('\n');

/** At a usage limit, a banner with "esc to cancel" can sit under a box that works. */
const isPrompting = (footer: string): boolean =>
  footer.includes('search prompts:') || (footer.includes('esc to cancel') && !/limit|continuing/i.test(footer));

function boxRow(lines: string[]): number {
  const row = lines.findLastIndex((line) => new RegExp(BOX_LINE).test(line));
  if (row >= 0) return row;
  // A long draft pushes the top of the box off the screen.
  const first = lines.findIndex((line) => /^\S/.test(line));
  return isRule(lines[first]) && lines.slice(first).some((line) => new RegExp(MODE_LINE).test(line)) ? 0 : -1;
}

function readDialog(text: string, lines: string[]): Screen {
  const trimmed = lines.map((line) => line.trim()).filter(Boolean);
  const menu = trimmed.slice(trimmed.findLastIndex(isRule) + 1);
  if (menu[0] === 'What do you want to do?' && menu.some((line) => /\d\. .*limit to reset/.test(line))) {
    return { kind: 'limit-menu', text };
  }
  const title = trimmed.findIndex((line) => /^Trust this (folder|repository)\?$/.test(line));
  const warning = trimmed.findIndex((line) => line.startsWith('Files here can run code'));
  if (title < 0 || warning <= title + 1 || !text.includes('Yes, I trust')) {
    return { kind: 'dialog', text, fromSubagent: / · from the .* agent$/m.test(text) };
  }
  // Inside a repository this is its root, not the folder that Claude Code was started in.
  const folder = trimmed.slice(title + 1, warning).join('');
  return { kind: 'trust', text, folder, yesSelected: text.includes('❯ Yes, I trust') };
}

function noticeOf(above: string[]): string | undefined {
  const since = above.slice(above.findLastIndex((line) => /^[❯●✻] /.test(line)) + 1);
  // A prompt that a hook blocks is not echoed, so the notices of several can follow one another.
  const blocked = since.findLastIndex((line) => /^∷ .* by hook/.test(line));
  const first = blocked >= 0 ? blocked : since.findIndex((line) => /^(∷| {2}⎿)/.test(line));
  if (first < 0) return undefined;
  // Hints such as the effort level are set against the right edge.
  const remarks = since.slice(first).filter((line) => line.trim() && !line.startsWith(' '.repeat(20)));
  return remarks.map((line) => line.replace(/^[∷⎿\s]+/, '').trimEnd()).join('\n');
}
