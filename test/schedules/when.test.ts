import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Refusal } from '../../cards/wording.ts';
import { readSchedule } from '../../src/workflows/schedules/when/read.ts';
import { upcoming } from '../../src/workflows/schedules/when/times.ts';

const ZONE = 'Asia/Shanghai';
/** A Wednesday. */
const NOW = Date.parse('2027-01-06T11:20:00+08:00');
const local = (time) => new Date(time).toLocaleString('sv', { timeZone: ZONE }).slice(5, 16);

/** The next two times of each meaning. */
function read(typed) {
  const { meanings, what } = readSchedule(typed, ZONE, NOW);
  return { times: meanings.map((when) => upcoming(when, NOW, 2).map(local).join(', ')).join(' | '), what };
}

const TIMES = {
  '01-07 09:00, 01-08 09:00': [
    ...[
      '每天 9:00',
      '每天９：００',
      '每日9点',
      '每天早上九点',
      '每天上午 9 点整',
      '每早9点',
      '每天，早上9点',
      '9:00 每天',
      '每天9點',
    ],
    ...['0 9 * * *', '"0 9 * * *"', '`0 9 * * *`', '０ ９ ＊ ＊ ＊', '0 1 * * * UTC', '每天 9:00 北京时间'],
    ...['every day at 9am', 'Daily 9 AM', 'at 9 a.m. every day', 'every morning at 9', 'everyday 09:00'],
    ...['every day at 1am utc', 'daily at 10am Asia/Tokyo'],
  ],
  '01-07 09:30, 01-08 09:30': ['每天早上九点半', '每天9点30', '每天 9 点 30 分', '每天九点三十分', 'daily at 9.30am'],
  '01-06 21:15, 01-07 21:15': [
    '每晚九点一刻',
    '每天晚上 9:15',
    '每天21:15',
    'every day 9:15 pm',
    'every night at 9:15',
  ],
  '01-06 18:00, 01-07 18:00': [
    ...['工作日下午六点', '每个工作日 18:00', '周一到周五晚上6点', '每周一至五 18 点', '0 18 * * MON-FRI'],
    ...['weekdays at 6pm', 'every weekday at 6 in the evening', 'mon-fri 6pm', 'monday to friday at 18:00'],
  ],
  '01-08 10:00, 01-11 10:00': [
    ...['每周一三五 10 点', '每周一、三、五上午十点', '每周一三五十点', '每周1,3,5 10:00', '每周一和周五 10点'],
    ...['every mon, wed and fri at 10am', 'mondays and fridays 10am'],
  ],
  '01-11 09:00, 01-18 09:00': [
    'every monday 9am',
    'Mondays at 9',
    '每周一 9:00',
    '每星期一早上9点',
    'weekly on mon at 9am',
  ],
  '01-11 09:00, 01-25 09:00': [
    '每两周周一 9:00',
    '隔周一 9:00',
    'every other monday 9am',
    'every 2 weeks on monday at 9am',
  ],
  '01-07 09:00, 01-10 09:00': ['每 3 天 9:00', 'every three days at 9am'],
  '01-09 10:00, 01-10 10:00': ['周末 10 点', 'weekends at 10am'],
  '01-09 00:00, 01-16 00:00': ['每周五晚上12点', 'every friday at midnight'],
  '01-06 18:30, 01-07 09:00': ['每天 9:00 和 18:30', '每天早上9点、下午6点半', 'every day at 9am and 6:30pm'],
  '01-06 14:00, 01-06 16:00': ['每天下午2点和4点'],
  '01-06 12:00, 01-07 12:00': ['每天中午', '每天中午12点', 'every day at noon', 'daily 12pm'],
  '02-01 09:00, 03-01 09:00': [
    '每月 1 号 9:00',
    '每个月一号早上九点',
    'on the 1st of every month at 9am',
    'monthly on the first 9am',
  ],
  '01-15 09:00, 02-01 09:00': ['每月1号和15号 9:00', 'every month on the 1st and 15th at 9am'],
  '01-31 18:00, 02-28 18:00': ['每月最后一天 18:00', 'last day of the month at 6pm'],
  '01-29 09:00, 02-26 09:00': ['每月最后一个周五 9:00', 'the last friday of every month 9am'],
  '01-12 09:00, 02-09 09:00': ['每月第二个周二 9:00', 'every second tuesday of the month at 9am'],
  '01-06 13:20, 01-06 15:20': ['每隔 2 小时', '每两个小时', 'every 2 hours', 'every 2h', 'every other hour'],
  '01-06 12:20, 01-06 13:20': ['每小时', 'hourly', 'every hour'],
  '01-06 11:50, 01-06 12:20': ['每半小时', '每30分钟', 'every half hour', 'every 30 mins'],
  '01-06 12:00, 01-06 14:00': ['工作日每 2 小时', 'every 2 hours on weekdays'],
  '01-06 11:50': [
    '30 分钟后',
    '半小时后',
    '三十分钟以后',
    '过半个小时',
    '３０分钟后',
    'in 30 minutes',
    'in half an hour',
  ],
  '01-06 12:50': ['一个半小时后', '1小时30分钟后', 'in 1.5 hours', 'in an hour and a half', 'in 1h 30m'],
  '01-06 13:20': ['in 2 hours', '两小时后', '2 hours from now'],
  '01-07 15:00': [
    '明天下午 3 点',
    '明天15:00',
    '周四下午三点',
    '1月7日 15:00',
    '7号下午3点',
    '2027-01-07 15:00',
    'tomorrow at 3pm',
    '3pm tomorrow',
    'thursday 3pm',
    'Jan 7 at 3pm',
  ],
  '01-06 20:00': ['今晚八点', '晚上8点', 'tonight at 8', 'at 8pm'],
  '01-07 00:00': ['今晚12点', '今天半夜', '午夜', 'at midnight'],
  '01-11 09:00': ['下周一 9:00', 'next monday 9am', '5天后早上9点', 'in 5 days at 9am'],
  '01-07 09:00, 01-09 09:00': ['隔天 9:00', '每隔一天 9:00', 'every other day at 9am'],
  '01-08 18:00, 01-22 18:00': ['每隔一周的周五 18:00'],
  '01-06 12:00, 01-06 13:00': ['每个整点', '每小时整点', 'every hour on the hour'],
  '01-06 12:15, 01-06 13:15': ['每小时的第15分钟', 'every hour at :15', 'hourly at 15 minutes past'],
  '01-06 12:00, 01-06 18:00': ['每天9、12、18点', '每天 12:00 18:00', 'every day at 9, 12 and 6pm'],
  '01-06 18:10, 01-07 18:10': ['周一到周五每天 18:10', '请每天下午6点10分左右'],
  '01-07 02:00': ['今晚凌晨2点', 'tonight at 2am', '在明天 02:00'],
  '01-08 15:00': ['1月8日周五 15:00', '后天周五下午3点', 'friday jan 8 at 3pm'],
  '01-15 09:00': ['friday next week at 9am', 'next week on friday 9am'],
  // These are asked about.
  '01-07 06:00, 01-08 06:00 | 01-06 18:00, 01-07 18:00': ['每天 6 点', '每天六点', 'every day at 6', "daily 6 o'clock"],
  '01-07 07:00 | 01-06 19:00': ['at 7', '7点'],
  '01-07 03:30 | 01-07 15:30': ['tomorrow at 3:30', '明天三点半', '明天 3:30', 'tomorrow 3:30'],
  '01-11 03:00, 01-18 03:00 | 01-11 15:00, 01-18 15:00': ['每周一三点'],
  '01-08 09:00 | 01-15 09:00': ['next friday 9am'],
  '01-07 14:00 | 01-07 15:00 | 01-07 17:00': ['明天下午', 'tomorrow afternoon'],
  '02-01 09:00, 03-01 09:00 | 02-01 12:00, 03-01 12:00 | 02-01 18:00, 03-01 18:00': ['每月 1 号'],
};

test('a time is understood as people type it, and an open one gives each of its meanings', () => {
  for (const [times, spellings] of Object.entries(TIMES)) {
    for (const when of spellings) {
      for (const what of ['检查 CI', 'Monitor the ＣＩ'])
        expect.soft(read(`${when} ${what}`), when).toEqual({ times, what });
    }
  }
});

test('the task keeps all of its words, even those that look like a time', () => {
  const splits = [
    ['每天9点', '分析日志'],
    ['每天9点30', '分析日志'],
    ['每天9点', '整理文档'],
    ['每天9点', '半导体新闻汇总'],
    ['每两周一次', '检查依赖'],
    ['下午3点 ', '3号机器重启'],
    ['下午3点 ', '周末安排发我'],
    ['每天9点', '从日志里找出错误'],
    ['每天9点 ', '时间线更新一下'],
    ['每天9点 ', '第一个 PR 看一下'],
    ['每周五 ', '3 个仓库都检查'],
    ['at 5pm ', 'weekend plans'],
    ['at 5pm ', 'in the api folder, run the tests'],
    ['every day 9am ', 'for each open issue, add a label'],
    ['每天9点', '一起看看 PR'],
    ['每天 9 点 ', '30 个最慢的测试'],
    ['每天 9:00，', '10点的会提醒我'],
    ['每天 9:00 ', '今天的提交总结一下'],
    ['下午3点 ', '今天的提交总结一下'],
    ['每天 9:00：', '下午的安排'],
    ['每周一 ', '日报汇总'],
    ['每周五 ', '三个仓库都检查'],
    ['30分钟后', '提醒我明天下午3点开会'],
    ['30分钟后 ', '明天的会议准备一下'],
    ['0 9 * * 1 ', '3 slowest tests'],
    ['0 9 * * * ', 'daily report'],
    ['0 9 * * * ', '/gsd:progress'],
    ['every monday 9am ', 'monitor the queue'],
    ['at 5pm ', "today's commits, in short"],
    ['every day 9am: ', 'every hour of logs, summarised'],
    ['every day 9am - ', 'look at 7 issues'],
    ['in 2 hours ', 'at least run the tests'],
    ['every day 9am\n', '/gsd:stats\n/gsd:progress'],
  ];
  for (const [when, what] of splits) expect.soft(read(when + what).what, when).toBe(what);
});

test('a time that is only partly understood, or cannot be, is refused with the cause', () => {
  const refused = {
    'not clear': [
      '检查 CI',
      'sometimes check',
      '每月 检查',
      '每周一次检查依赖',
      '每周三遍全量测试',
      '0 9 * * check',
      '每天 9:00 每隔 2 小时 看看',
      'every M/W/F 9am x',
    ],
    'part of the time': [
      ...['每天 9:00 到 18:00 检查', '每天 9:00-18:00 检查', '每天 9:00 除了周末 检查', '每天九点差五分 检查'],
      ...['every day 9am except sunday check', 'daily 9am PST check', 'every hour from 9 to 5 check'],
      ...['every day at nine thirty x', 'tomorrow at 9 30 x', 'daily at 930am x', 'hourly during work hours x'],
      ...['every 5 minutes for 2 hours check', 'daily 9am utc+8 check'],
      ...['每天两次 检查', '每天9点（周末除外）检查', '每天9点，从下周一开始检查', '每天9点连续7天检查', '每天 9 检查'],
      ...['工作日9点，周末10点检查', '每天 9:00 东京时间检查', '每天 3:30 下午 检查', '每天9点直到月底检查'],
      ...['weekdays 9am, weekends 10am x', 'every day but sunday at 9am x', 'daily 9am for a week x'],
      ...['daily 9am london time x', 'every hour 9-5 x', 'every 10m during business hours x', '2027-01-08T15:00:00Z x'],
    ],
    'no such date': [
      '每天 25:00 x',
      '每天 9:75 x',
      '2月30日 9:00 x',
      '每月 32 号 9:00 x',
      '61 9 * * * x',
      '0 0 30 2 * x',
      '明天上午15点 x',
    ],
    'another day of the week': ['1月8日周四 15:00 x'],
    'has passed': ['今天 9:00 x', '2020-01-01 9:00 x'],
    'shortest interval': ['每 10 秒 x', 'every 0 minutes x', 'every second x'],
    'longest interval': ['in 999999999999 days x'],
    'five fields': ['0 0 9 * * * x', '0 0 9 * * 1 x', '0 30 9 ? * MON-FRI x'],
    'no time zone': ['daily 9am Asia/Atlantis x'],
  };
  for (const [cause, texts] of Object.entries(refused)) {
    for (const text of texts) expect.soft(() => read(text), text).toThrow(cause);
  }
});

test('any mix of time words is refused in words, or gives future times and loses nothing of the task', () => {
  const words = Object.values(TIMES).flatMap((spellings) => spellings.flatMap((when) => when.split(' ')));
  const property = fc.property(fc.array(fc.constantFrom(...words), { maxLength: 5 }), (parts) => {
    try {
      const { what, meanings } = readSchedule(`${parts.join(' ')} 检查 CI`, ZONE, NOW);
      return what.endsWith('检查 CI') && meanings.every((when) => upcoming(when, NOW, 1)[0] > NOW);
    } catch (error) {
      return error instanceof Refusal;
    }
  });
  fc.assert(property, { seed: 15, numRuns: 200 });
});
