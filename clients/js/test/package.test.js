import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

const source = fileURLToPath(new URL('..', import.meta.url));
const read = (...path) => readFileSync(join(...path), 'utf8');

test('the packed package installs in an empty folder, and imports with its types', (t) => {
  const cwd = mkdtempSync(join(tmpdir(), 'onceguard-client-'));
  t.after(() => rmSync(cwd, { recursive: true }));
  const run = (command, ...args) => execFileSync(command, args, { cwd, encoding: 'utf8' }).trim();

  const tarball = run('npm', 'pack', '--silent', source);
  run('npm', 'install', '--prefix', cwd, '--offline', '--no-audit', '--no-fund', `./${tarball}`);
  const installed = join(cwd, 'node_modules', 'onceguard-client');
  assert.deepEqual(readdirSync(installed).sort(), ['LICENSE', 'README.md', 'index.d.ts', 'index.js', 'package.json']);
  assert.equal(read(installed, 'LICENSE'), read(source, '../../LICENSE'));
  assert.ok(read(installed, 'README.md').includes(tarball));

  const names = run(process.execPath, '-e', "import('onceguard-client').then((m) => console.log(...Object.keys(m)))");
  assert.equal(names, 'OutcomeUnknownError ask cancel guardForm newKey pendingKey send');

  writeFileSync(
    join(cwd, 'use.mts'),
    `import { guardForm, OutcomeUnknownError, send } from 'onceguard-client';
    const response: Response = await send('/pay', { method: 'POST' }, { key: new OutcomeUnknownError('k').key, fetch });
    guardForm(document.forms[0], { onResponse: ({ ok }) => ok, onError: reportError, deadline: 1 }).reset();
    guardForm(document.forms[0], { onResponse() {}, onError() {}, status: '/s/t', onSettled: ({ ok }) => ok }).refused;
    // @ts-expect-error
    await send('/pay', {}, { deadline: 'soon' });`,
  );
  run(join(source, 'node_modules/.bin/tsc'), '--strict', '--noEmit', '--module', 'nodenext', 'use.mts');
});

test('the lock file names no registry', () => {
  assert.doesNotMatch(read(source, 'package-lock.json'), /"resolved"/);
});
