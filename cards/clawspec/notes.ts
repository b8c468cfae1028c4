import { joined } from '../text.ts';
import { type Lang, wording } from '../wording.ts';
import type { ChangeTaskView } from './plan.ts';

const words = wording({
  zh: { progress: '进度', files: '改动的文件', decisions: '决策记录', summary: '最新摘要' },
  en: { progress: 'Progress', files: 'Changed files', decisions: 'Decision log', summary: 'Latest summary' },
});

export interface NotesView {
  title: string;
  description: string;
  tasks: ChangeTaskView[];
  files: string[];
  /** What the worker said after each turn. */
  answers: { title: string; at: number; text: string }[];
}

/** The Markdown files that let someone at a desk follow a change, by name. */
export function noteFiles(
  lang: Lang,
  { title, description, tasks, files, answers }: NotesView,
): Record<string, string> {
  const t = words[lang];
  const page = (heading: string, ...parts: string[]): string =>
    `${joined([`# ${heading}: ${title}`, ...parts], '\n\n')}\n`;
  const count = `${t.progress}: ${tasks.filter(({ done }) => done).length}/${tasks.length}`;
  const said = answers.map((answer) => `## ${answer.title}\n\n${new Date(answer.at).toISOString()}\n\n${answer.text}`);
  return {
    'progress.md': page(t.progress, count, tasks.map(({ done, text }) => `- [${done ? 'x' : ' '}] ${text}`).join('\n')),
    'changed-files.md': page(t.files, files.map((path) => `- ${path}`).join('\n')),
    'decision-log.md': page(t.decisions, ...said),
    'latest-summary.md': page(t.summary, description, count, ...said.slice(-1)),
  };
}
