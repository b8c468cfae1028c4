import { wording } from './wording.ts';

const APPARMOR = 'sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0';

export const sandboxWords = wording({
  zh: {
    topic: '沙箱',
    works: '沙箱里的命令可以运行',
    noLock:
      '沙箱可以用，但凭据文件被别的程序替换（比如登录续期）之后，正在运行的命令能读到它。要避免这一点，需要启用了 Landlock 的 Linux 5.19 及以上内核，以及 /usr/bin/perl。',
    unavailable: (problem: string, fix: string) => `用不了 sandbox 模式。${problem} ${fix}`,
    widenedBy: (sources: string[]) => `这些设置让沙箱的范围超出了项目，去掉之前每条命令都要询问：${sources.join('、')}`,
    missing: (packages: string[]) => `没有安装 ${packages.join(' 和 ')}。`,
    install: (packages: string[]) => `请运行 sudo apt install ${packages.join(' ')}（或用系统的包管理器安装）。`,
    failed: (output: string) => `沙箱里的命令无法运行：${output}`,
    appArmor: `AppArmor 禁止了沙箱所需的用户命名空间。请运行 ${APPARMOR}，并把这项设置写进 /etc/sysctl.d/。`,
    namespaces: '请允许创建用户命名空间（sysctl user.max_user_namespaces）；在容器里，需要由容器的启动参数放行。',
    nested: '请不要在另一个沙箱里启动 larkmux。',
    refused: (problem: string, fix: string) => `这台机器上用不了 sandbox 模式，模式没有改变。\n${problem}\n${fix}`,
  },
  en: {
    topic: 'Sandbox',
    works: 'A sandboxed command runs',
    noLock:
      'The sandbox works, but a running command could read a login that another program replaces, as when it is renewed. Preventing that takes Linux 5.19 or later with Landlock, and /usr/bin/perl.',
    unavailable: (problem, fix) => `Sandbox mode is not available. ${problem} ${fix}`,
    widenedBy: (sources) =>
      `These settings open the sandbox beyond the project, so every command asks until they are removed: ${sources.join(', ')}`,
    missing: (packages) => `Not installed: ${packages.join(', ')}.`,
    install: (packages) => `Run sudo apt install ${packages.join(' ')}, or use this system's package manager.`,
    failed: (output) => `A sandboxed command does not run: ${output}`,
    appArmor: `AppArmor forbids the user namespaces that it needs. Run ${APPARMOR}, and keep that setting in /etc/sysctl.d/.`,
    namespaces:
      'Allow user namespaces (sysctl user.max_user_namespaces). A container must be started with permission to make them.',
    nested: 'Start larkmux outside any other sandbox.',
    refused: (problem, fix) =>
      `Sandbox mode does not work on this machine, so the mode is unchanged.\n${problem}\n${fix}`,
  },
});
