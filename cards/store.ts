import { wording } from './wording.ts';

export const storeWords = wording({
  zh: {
    damaged: (path: string) =>
      `有一个状态文件无法读取，已原样保留在 ${path}，larkmux 在没有它的情况下继续运行。修好后去掉 .damaged 后缀并重启即可恢复。`,
    newer: (path: string) => `${path} 是更新版本的 larkmux 写入的，没有做任何改动。请升级 larkmux。`,
    unwritable: (path: string) => `无法写入 ${path}。请修改它的权限，或把 LARKMUX_HOME 设到别处。`,
    diskFull: (path: string) => `磁盘已满，无法写入 ${path}。已保存的内容不受影响；请腾出空间后再试。`,
  },
  en: {
    damaged: (path) =>
      `A state file could not be read. It is kept as ${path}, and larkmux carries on without it. To bring it back, repair it, drop the .damaged suffix and restart.`,
    newer: (path) => `${path} was written by a newer larkmux and has been left as it is. Upgrade larkmux.`,
    unwritable: (path) => `${path} cannot be written. Change its permissions, or set LARKMUX_HOME to another folder.`,
    diskFull: (path) =>
      `The disk is full, so ${path} could not be written. What was saved is intact: free some space and try again.`,
  },
});
