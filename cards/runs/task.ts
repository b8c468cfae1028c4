import { wording } from '../wording.ts';

export const taskWords = wording({
  zh: {
    confirm: '确认任务内容',
    question: '这个任务是从命令行提交的。确认后，下面的内容会在这个目录里执行，脚本不会再次询问：',
    again: '有人从命令行要求继续这个任务。确认后会在这个目录里重新运行：',
    verify: (path: string) => `验证 ${path}`,
    reads: (path: string, contains: string = '') => `# 查看 ${path} ${contains}`.trim(),
    goal: (text: string) => `# 目标：${text}`,
    tells: (text: string) => `# 交给智能体：${text}`,
  },
  en: {
    confirm: 'Confirm the run',
    question:
      'This run came from the command line. Once confirmed, it does the following in this folder, and its scripts ask nothing more:',
    again: 'Someone at the command line wants this run continued. Once confirmed, this runs again in this folder:',
    verify: (path) => `Verify ${path}`,
    reads: (path, contains = '') => `# look at ${path} ${contains}`.trim(),
    goal: (text) => `# goal: ${text}`,
    tells: (text) => `# tell the agent: ${text}`,
  },
});
