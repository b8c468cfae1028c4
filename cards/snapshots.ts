import { wording } from './wording.ts';

export const snapshotWords = wording({
  zh: {
    slow: (call: string, seconds: number) =>
      `${call} 超过 ${seconds} 秒仍未完成，已中止。可以重试，或调大 LARKMUX_TOOL_TIMEOUT_SECONDS。`,
    noGit: '这台机器上没有找到 git。请先安装（apt install git 或 brew install git），然后再试。',
    gone: (project: string) => `项目目录 ${project} 已不存在。请恢复它，或用 /project 换一个项目。`,
    tooLarge: (files: number, gigabytes: number) =>
      `项目超过 ${files} 个文件或 ${gigabytes} GB，无法保存快照。请把数据和构建产物写进 .gitignore。`,
    pruned: '这次改动的快照已过期并被清理，无法再查看或撤销。',
  },
  en: {
    slow: (call, seconds) =>
      `${call} was stopped after ${seconds} seconds. Try again, or raise LARKMUX_TOOL_TIMEOUT_SECONDS.`,
    noGit: 'git is not installed on this machine. Install it (apt install git, or brew install git), then try again.',
    gone: (project) => `The project folder ${project} no longer exists. Put it back, or choose another with /project.`,
    tooLarge: (files, gigabytes) =>
      `The project has over ${files} files or ${gigabytes} GB, too much for a snapshot. Add data and build output to .gitignore.`,
    pruned: 'The snapshots of those changes have expired, so they can no longer be shown or undone.',
  },
});
