import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { tmpdir } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

/** Long enough for a busy machine. No test that passes waits for it. */
export const PATIENCE = 120_000;

export async function until(condition, what) {
  const end = Date.now() + PATIENCE;
  while (!(await condition())) {
    assert.ok(Date.now() < end, `Gave up waiting for ${what}.`);
    await sleep(20);
  }
}

export const json = (value) => ({
  method: 'POST',
  headers: { 'Content-Type': 'application/json' },
  body: JSON.stringify(value),
});

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

export async function freePort() {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), 'close');
  return port;
}

/** Starts a program, and waits until its output matches. */
async function start(command, args, ready) {
  const child = spawn(command, args, { cwd: tmpdir() });
  process.on('exit', () => child.kill('SIGKILL'));
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  await once(child, 'spawn');
  await until(() => {
    assert.equal(child.exitCode, null, `${command} ended:\n${output}`);
    return ready.test(output);
  }, command);
  return { child, match: ready.exec(output) };
}

/** The newest exec jar, with `Shop.java` added, on a Redis of its own. */
export async function startService() {
  const target = fileURLToPath(new URL('../../../target', import.meta.url));
  const [jar] = readdirSync(target)
    .filter((name) => /^onceguard-.*-exec\.jar$/.test(name))
    .map((name) => join(target, name))
    .sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
  assert.ok(jar, 'There is no exec jar. Run ./mvnw package first.');

  const folder = mkdtempSync(join(tmpdir(), 'onceguard-service-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  execFileSync('java', ['-Djarmode=tools', '-jar', jar, 'extract', '--destination', folder]);
  const classes = join(folder, 'shop');
  const classPath = [join(folder, basename(jar)), classes].join(delimiter);
  const shop = fileURLToPath(new URL('Shop.java', import.meta.url));
  execFileSync('javac', ['-parameters', '-proc:none', '-cp', classPath, '-d', classes, shop]);

  const port = await freePort();
  const redis = await start(
    'redis-server',
    [
      '--bind',
      '127.0.0.1',
      '--port',
      port,
      '--dir',
      folder,
      '--save',
      '',
      '--appendonly',
      'yes',
      '--appendfsync',
      'always',
    ],
    /Ready to accept/,
  );
  const settings = [
    '--server.address=127.0.0.1',
    '--server.port=0',
    '--spring.data.redis.host=127.0.0.1',
    `--spring.data.redis.port=${port}`,
    '--payments.timeout=1m',
  ];
  const java = await start(
    'java',
    ['-XX:TieredStopAtLevel=1', '-cp', classPath, 'dev.onceguard.service.OnceguardApplication', ...settings],
    /started on port (\d+)/,
  ).catch((error) => {
    redis.child.kill('SIGKILL');
    throw error;
  });
  const url = `http://127.0.0.1:${java.match[1]}`;
  const get = async (path) => (await fetch(url + path)).json();

  async function token() {
    return (await get('/idempotent/generatorToken?businessType=create_order')).token;
  }

  return {
    url,
    token,
    /** A new order: where to pay it, and how often the provider has charged for it. */
    async order() {
      const created = await fetch(`${url}/orders?token=${await token()}`, json({ item: 'tea', quantity: 1 }));
      assert.equal(created.status, 201);
      const { id } = await created.json();
      return { path: `/orders/${id}/payments`, charges: () => get(`/stand-in-provider/charges/count?reference=${id}`) };
    },
    /** A new order in `Shop.java`. `release` lets its slow payments go on. */
    shopOrder() {
      const order = `/shop/${randomUUID()}`;
      return {
        path: `${order}/payments`,
        charges: () => get(`${order}/charges`),
        release: () => fetch(`${url}${order}/release`, { method: 'POST' }),
      };
    },
    stop() {
      for (const { child } of [java, redis]) child.kill('SIGKILL');
    },
  };
}

/** What a link can do with one try. `forward()` takes it to the service, and gives the service's answer. */
export const faults = {
  async none(response, forward) {
    const { status, headers, body } = await forward();
    response.writeHead(status, headers).end(body);
  },
  loseRequest: (response) => response.destroy(),
  async loseAnswer(response, forward) {
    await forward();
    response.destroy();
  },
  async cutAnswer(response, forward) {
    const { status, headers, body } = await forward();
    response.writeHead(status, headers).write(body.subarray(0, body.length >> 1), () => response.destroy());
  },
  stallRequest() {},
  stallAnswer: (_, forward) => forward(),
  async stallHalfway(response, forward) {
    const { status, headers, body } = await forward();
    response.writeHead(status, headers).write(body.subarray(0, body.length >> 1));
  },
};

/** An answer from something in front of the service. */
export const reply =
  (status, body = '', headers = {}) =>
  (response) =>
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));

/**
 * A proxy to the service. Each try meets the next fault in `link.next`, and after those `link.always`.
 * A path in `link.pages` is served from there, and is not a try. Nor is a request to the status path, which meets
 * `link.status` and is noted in `link.inquiries`.
 */
export async function startLink(t, service, ...next) {
  const link = { next, always: faults.none, status: faults.none, pages: {}, tries: [], inquiries: [] };
  const server = createServer(async (incoming, response) => {
    // A browser resends by itself when a reused connection breaks, which would hide a fault from the client.
    response.setHeader('Connection', 'close');
    const page = link.pages[incoming.url];
    if (page) return page(response);

    const { method, url, headers } = incoming;
    const body = await buffer(incoming).catch(() => null);
    if (!body) return;
    const seen = { method, url, key: headers['idempotency-key'], type: headers['content-type'], body: String(body) };
    const inquiry = url.startsWith('/status/');
    (inquiry ? link.inquiries : link.tries).push(seen);
    await (inquiry ? link.status : (link.next.shift() ?? link.always))(response, async () => {
      const outgoing = request(service.url + url, { method, headers, agent: false });
      const [answer] = await once(outgoing.end(body), 'response');
      const bytes = await buffer(answer);
      const { 'transfer-encoding': _, 'keep-alive': __, ...rest } = answer.headers;
      seen.status = answer.statusCode;
      seen.replayed = 'idempotent-replayed' in rest;
      return {
        status: seen.status,
        headers: { ...rest, connection: 'close', 'content-length': bytes.length },
        body: bytes,
      };
    });
  });
  link.port = await listen(server);
  link.url = `http://127.0.0.1:${link.port}`;
  link.keys = () => new Set(link.tries.map(({ key }) => key)).size;
  link.runs = () => link.tries.filter(({ status, replayed }) => status === 201 && !replayed).length;
  t.after(() => server.close().closeAllConnections());
  return link;
}
