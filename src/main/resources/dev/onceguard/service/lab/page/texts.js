// Each entry is [English, Chinese].
const TEXTS = {
  title: ['Onceguard race lab', 'Onceguard 竞速实验室'],
  lead: ['Every way to stop a duplicate, run for real against this service.', '各种防重方案，都在这个服务上真实运行。'],
  otherLanguage: ['中文', 'English'],
  tryIt: ['Try it', '动手试试'],
  tryLead: ['One token makes one order, however often you send it.', '一个 Token 只会生成一个订单，无论提交多少次。'],
  getToken: ['Get a token', '获取 Token'],
  item: ['Item', '商品'],
  submit: ['Submit the order', '提交订单'],
  doubleClick: ['Double-click', '连点两次'],
  failThenRetry: ['Fail, then retry', '先失败，再重试'],
  ordersExist: ['Orders in the database:', '数据库中的订单数：'],
  replay: ['replay', '重放'],
  notReplay: ['not a replay', '非重放'],
  orders: ['orders', '订单数'],
  unreachable: ['The service did not answer. Is it running?', '服务没有响应，请确认它正在运行。'],
  race: ['Race', '竞速'],
  raceLead: ['Threads start together and fight over the tokens. The work counts its own runs.', '所有线程同时起跑争抢 Token，执行次数由业务代码自己统计。'],
  strategies: ['Strategies', '方案'],
  tokens: ['Tokens', 'Token 数'],
  requests: ['Requests', '请求数'],
  threads: ['Threads', '线程数'],
  workMillis: ['Work (ms)', '业务耗时（毫秒）'],
  start: ['Start the race', '开始竞速'],
  chooseOne: ['Choose at least one strategy.', '请至少选择一种方案。'],
  running: ['Running', '正在运行'],
  finished: ['Finished', '已完成'],
  chart: ['Throughput and second runs', '吞吐量与重复执行'],
  perSecond: ['requests/s', '请求/秒'],
  secondRuns: ['second runs', '次重复执行'],
  timeline: ['Attempts over time, one row for each token', '尝试的时间线，每行一个 Token'],
  shown: ['tokens', '个 Token'],
  executed: ['ran', '执行'],
  duplicate_execution: ['ran a second time', '重复执行'],
  rejected: ['refused', '被拒绝'],
  never: ['Does not hold at all', '完全防不住'],
  oneInstance: ['Holds on one instance only', '仅单实例有效'],
  everywhere: ['Holds across instances', '多实例有效'],
  unguarded: ['GET, then DEL, with no lock', '先 GET 再 DEL，不加锁'],
  synchronized: ['GET and DEL in one JVM lock', '在 JVM 锁内 GET 和 DEL'],
  'token-lock': ['GET and DEL in a lock per token', '按 Token 加分布式锁'],
  'business-lock': ['One lock around all the work', '分布式锁包住整个业务'],
  lua: ['Onceguard: one atomic script', 'Onceguard：一个原子脚本'],
  'unique-index': ['Insert under a unique index', '依靠唯一索引插入'],
  'row-lock': ['SELECT … FOR UPDATE', 'SELECT … FOR UPDATE 行锁'],
  'check-then-insert': ['Look, then insert, in a JVM lock', '在 JVM 锁内先查后插'],
};

let chinese = navigator.language.startsWith('zh');

export const text = (name) => TEXTS[name][chinese ? 1 : 0];

export function translate(toggle = false) {
  chinese = chinese !== toggle;
  document.documentElement.lang = chinese ? 'zh-CN' : 'en';
  document.querySelectorAll('[data-text]').forEach((node) => { node.textContent = text(node.dataset.text); });
}

/** Strings among the children become text nodes, never markup. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** An element that follows the language switch. */
export function phrase(name, tag = 'span', properties = {}) {
  const node = element(tag, properties, text(name));
  node.dataset.text = name;
  return node;
}

/** Returns the response and its JSON. With no answer at all, it throws an error in words. */
export async function ask(path, { headers, ...options } = {}) {
  try {
    const response = await fetch(path, { ...options, headers: { 'Accept-Language': document.documentElement.lang, ...headers } });
    return { response, body: await response.json() };
  } catch {
    throw new Error(text('unreachable'));
  }
}

export async function get(path) {
  const { response, body } = await ask(path);
  if (!response.ok) throw new Error(body.detail ?? `HTTP ${response.status}`);
  return body;
}
