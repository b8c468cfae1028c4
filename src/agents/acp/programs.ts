import { splitWords } from '../../permissions/shell.ts';

/** How to run one agent that speaks the Agent Client Protocol. */
export interface AcpProgram {
  title: string;
  /** The program, then its arguments. */
  argv: string[];
  /** The package or page to get it from. */
  install: string;
  /** Settings without which it would not ask before it acts. */
  env?: Record<string, string>;
  /** What it does without asking, whatever its settings. It is refused in any mode that would not allow that. */
  unasked?: 'edits' | 'everything';
}

const npm = (packages: string): string => `npm install -g ${packages}`;

const KNOWN: Record<string, AcpProgram> = {
  pi: { title: 'pi', argv: ['pi-acp'], install: npm('pi-acp'), unasked: 'everything' },
  opencode: {
    title: 'opencode',
    argv: ['opencode', 'acp'],
    install: npm('opencode-ai'),
    env: { OPENCODE_PERMISSION: JSON.stringify({ edit: 'ask', bash: 'ask', webfetch: 'ask' }) },
  },
  gemini: { title: 'Gemini CLI', argv: ['gemini', '--acp'], install: npm('@google/gemini-cli') },
  kimi: { title: 'Kimi Code', argv: ['kimi', 'acp'], install: npm('@moonshot-ai/kimi-code') },
  cursor: { title: 'Cursor', argv: ['cursor-agent', 'acp'], install: 'https://cursor.com/cli', unasked: 'edits' },
  copilot: { title: 'GitHub Copilot', argv: ['copilot', '--acp', '--stdio'], install: npm('@github/copilot') },
  kiro: { title: 'Kiro', argv: ['kiro-cli-chat', 'acp'], install: 'https://kiro.dev/cli' },
  droid: { title: 'Droid', argv: ['droid', 'exec', '--output-format', 'acp'], install: 'https://factory.ai' },
  qwen: { title: 'Qwen Code', argv: ['qwen', '--acp'], install: npm('@qwen-code/qwen-code') },
};

/** The known programs by name, with launch commands replaced or added by `overrides`. */
export function acpPrograms(overrides: Record<string, string>): Record<string, AcpProgram> {
  const given = Object.entries(overrides).map(([name, command]): [string, AcpProgram] => {
    const install = `LARKMUX_ACP_${name.toUpperCase()}=${command}`;
    return [name, { title: name, ...KNOWN[name], argv: splitWords(command), install }];
  });
  return { ...KNOWN, ...Object.fromEntries(given) };
}
