import { wording } from '../wording.ts';

export const shipWords = wording({
  zh: {
    help: { ship: ['预览这个分支，确认后提交、推送并发起合并请求'] },
    ship: '交付',
    resolve: '让智能体解决',
    include: '连同这些文件一起预览',
    previewAgain: '重新预览',
    merge: '合并',

    preparing: '正在准备交付预览',
    drafting: '起草合并请求',
    delivering: '正在交付',
    seeBelow: '交付预览见下方',
    superseded: '已有更新的交付预览',
    stopped: '已停止，没有交付',
    tasks: {
      merge: '合入新提交并解决冲突',
      declined: '处理被拒绝的推送',
      feedback: (number: number) => `处理合并请求 #${number} 的反馈`,
    },

    notGit: (project: string) => `${project} 不是 git 仓库，或者还没有任何提交。先让智能体做第一次提交，再发送 /ship。`,
    unreachable: (remote: string, said: string) => `连不上远端 ${remote}，什么都没有提交。git 的提示：\n${said}`,
    noBase: (base: string, remote?: string) =>
      remote
        ? `远端 ${remote} 上还没有 ${base} 分支。larkmux 从不推送基础分支：请先自己推送它，再发送 /ship。`
        : `项目里没有 ${base} 分支，无处可合并。建好它再发送 /ship。`,
    nothing: (base: string) => `和 ${base} 相比没有改动，无需交付。`,
    onlySecretFiles: (files: string) => `改动的文件都像是存放密钥的，默认不提交：${files}`,
    onlySubmodules: (paths: string) =>
      `只有这些子模块有改动：${paths}。/ship 不进入子模块：先让智能体提交并推送里面的改动，再对子模块执行 git add。`,
    leadsElsewhere: (gitDir: string) =>
      `${gitDir} 里有链接或 commondir 文件指向别处，git 可能会改到别的仓库。查看并移除之后再试。`,
    leftBranch: (branch: string) =>
      `这个目录已经切离了 ${branch}，那个分支上的提交会被漏掉。先让智能体切回去或把它合并进来，再发送 /ship。`,
    noWork: '这里还没有可以交付的工作。先给智能体一个任务。',
    behind:
      '还不能推送：远端的这个分支上有这里没有的提交，可能是已交付的提交被 amend 或变基过，也可能是别人推送过。larkmux 从不强制推送，请先让智能体合入这些提交，再发送 /ship。',
    midMerge: '这里有一次合并或变基还没做完。先解决冲突，再发送 /ship。',
    stillWorking: '这个目录里还有工作在进行。等它结束再交付，或者先发送 /stop。',
    underWay: '这个目录正在交付中，请看上面的卡片。',
    changedSince: '预览之后文件又变了，所以什么都没有提交。',
    outdated: '这张卡片已经过时，请重新发送 /ship。',
    upToDate: '这个分支已经包含所有新提交，发送 /ship 即可。',
    notOpen: '这个合并请求已经合并或关闭了。',
    clearedAway: '这个分支的目录已经清理掉了。',
  },
  en: {
    help: { ship: ['Preview this branch, then commit, push and open a pull request'] },
    ship: 'Ship',
    resolve: 'Have the agent resolve it',
    include: 'Preview with these files',
    previewAgain: 'Preview again',
    merge: 'Merge',

    preparing: 'Preparing the preview',
    drafting: 'Draft the pull request',
    delivering: 'Shipping',
    seeBelow: 'The preview is below',
    superseded: 'There is a newer preview',
    stopped: 'Stopped. Nothing was shipped',
    tasks: {
      merge: 'Merge the new commits and resolve conflicts',
      declined: 'Deal with the refused push',
      feedback: (number) => `Address the feedback on pull request #${number}`,
    },

    notGit: (project) =>
      `${project} is not a git repository, or has no commit yet. Have the agent make the first one, then send /ship.`,
    unreachable: (remote, said) =>
      `The remote ${remote} could not be reached, so nothing was committed. Git said:\n${said}`,
    noBase: (base, remote) =>
      remote
        ? `The remote ${remote} has no ${base} branch yet. larkmux never pushes a base branch: push it yourself, then send /ship.`
        : `The project has no ${base} branch to merge into. Create it, then send /ship.`,
    nothing: (base) => `Nothing differs from ${base}, so there is nothing to ship.`,
    onlySecretFiles: (files) => `The only changed files look secret, and are not committed unasked: ${files}`,
    onlySubmodules: (paths) =>
      `Only these submodules have changed: ${paths}. /ship does not enter them. Have the agent commit and push what is inside, and then git add the submodule.`,
    leadsElsewhere: (gitDir) =>
      `A link or a commondir file in ${gitDir} leads elsewhere, so git could change another repository. Look at it and remove it, then try again.`,
    leftBranch: (branch) =>
      `This folder has been switched away from ${branch}, whose commits would be left out. Have the agent switch back or merge it, then send /ship.`,
    noWork: 'There is no work here to ship yet. Give the agent a task first.',
    behind:
      'The remote’s branch has commits that this one lacks: a shipped commit was amended or rebased, or someone else has pushed. larkmux never force-pushes, so have the agent merge them, then send /ship again.',
    midMerge: 'A merge or rebase here is unfinished. Resolve its conflicts, then send /ship.',
    stillWorking: 'Work is still going on in this folder. Ship when it has ended, or send /stop first.',
    underWay: 'This folder is being shipped already: see the card above.',
    changedSince: 'The files have changed since the preview, so nothing was committed.',
    outdated: 'This card is out of date. Send /ship again.',
    upToDate: 'This branch has all the new commits already. Send /ship.',
    notOpen: 'This pull request has been merged or closed.',
    clearedAway: 'This branch’s folder has been cleared away.',
  },
});
