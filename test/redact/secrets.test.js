import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withoutSecrets } from '../../src/redact/secrets.ts';
import { SEED } from '../support/models.js';

const JWT = 'eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJhIn0.c2lnbmF0dXJl';

test.each([
  ['Post "https://hooks.example.com/t/S3/validate?token=S1": EOF', 'Post "https://hooks.example.com": EOF'],
  ['err="Post \\"https://a.svc:443/S?timeout=2s\\": EOF"', 'err="Post \\"https://a.svc:443\\": EOF"'],
  ['Post "https://a.svc/t/S\n3/S": EOF', 'Post "https://a.svc": EOF'],
  ['{"url":"https:\\/\\/u:S@a.svc\\/S"}', '{"url":"https:\\/\\/a.svc"}'],
  ['to postgres://kine:S@db:5432/k3s?sslmode=S: refused', 'to postgres://db:5432: refused'],
  ['postgres://kine:p@S/S?S#S@db:5432/k3s', 'postgres://db:5432'],
  ['postgres://kine:12/S@db:5432/k3s', 'postgres://db:5432'],
  ['parse "postgres://kine:S S@db/k3s": invalid', 'parse "postgres://db": invalid'],
  ['mysql://kine:S@tcp(db:3306)/k3s failed', 'mysql://tcp(db:3306) failed'],
  ['open kine:S@tcp(db:3306)/k3s', 'open tcp(db:3306)/k3s'],
  ["host=db password='S S' user=kine", "host=db password='(removed)' user=kine"],
  ['https://a.example/S/me@example.com', 'https://a.example'],
  ['(https://[fd00::1]:8443/S).', '(https://[fd00::1]:8443).'],
  ['[https://u:S@a:2379,https://u:S@b:2379]', '[https://a:2379,https://b:2379]'],
  ['cut at postgres://kine:S', 'cut at postgres://'],
  ['cut at postgres://kine...', 'cut at postgres://...'],
  ['https://chat.example/api/v1/hooks/S', 'https://chat.example'],
  ['calling webhook "a": Post "https://a.svc/apis/a.example/v1/S"', 'calling webhook "a": Post "https://a.svc"'],
  [
    'Get "https://u:S@10.0.0.1:443/api/v1/pods?continue=S&limit=500&labelSelector=a%3Db": EOF',
    'Get "https://10.0.0.1:443/api/v1/pods?limit=500&labelSelector=a%3Db": EOF',
  ],
  ['/api/v1/namespaces/a/pods/b/exec?command=S', '/api/v1/namespaces/a/pods/b/exec'],
  ['List /apis/apps/v1/deployments?x=S&watch=1', 'List /apis/apps/v1/deployments?watch=1'],
  ['Authorization: Bearer abcdef.0123456789abcdef was refused', 'Authorization: Bearer (removed) was refused'],
  ['rejected:\\nbearer abcdef.0123456789abcdef', 'rejected:\\nbearer (removed)'],
  ['host=db password="S S" user=kine', 'host=db password="(removed)" user=kine'],
  ['{\\"token\\":\\"S\\"} BearerToken:"S"', '{\\"token\\":\\"(removed)\\"} BearerToken:"(removed)"'],
  ['invalid proxy address "user:S@proxy:3128"', 'invalid proxy address "proxy:3128"'],
  ['/apis/a.example/v1/roles/system:a?x=S', '/apis/a.example/v1/roles/system:a'],
  ['dial kine:S@/k3s', 'dial /k3s'],
  [
    'error found in #10 byte of ...|S"},"ki|..., bigger context ...|{"a":"S"|...',
    'error found in #10 byte of (removed)',
  ],
  ['Invalid value: "{\\"data\\":{\\"a\\":\\"S\\"}}": no', 'Invalid value: "{\\"data\\":(removed)'],
  ['cannot store &Secret{Data:map[a:S],}', 'cannot store &Secret{Data:(removed)'],
  [
    'expected string, got &value.valueUnstructured{Value:4815}',
    'expected string, got &value.valueUnstructured{Value:(removed)}',
  ],
  ['token abcdef.0123456789abcdef is unknown', 'token (removed) is unknown'],
  ['bad api_key: S, client-secret="S"', 'bad api_key: (removed) client-secret="(removed)"'],
  [
    'parse "postgres://kine:S/x@db:5432/k3s": invalid port ":S" after host',
    'parse "postgres://db:5432": invalid port ":(removed)" after host',
  ],
  [
    'failed to call webhook: an error on the server ("<pre>Cannot POST /S</pre>")',
    'failed to call webhook: an error on the server ("<pre>Cannot POST (removed)</pre>")',
  ],
  ['Post "https://authz.example/apis/authorization.k8s.io/v1/S3"', 'Post "https://authz.example"'],
  ['"Get" url:/api/v1/pods?continue=S', '"Get" url:/api/v1/pods'],
  ['Authorization: Basic dTpTRUNSRVQ=', 'Authorization: Basic (removed)'],
  ['Authorization: Token 0123abcd was refused', 'Authorization: Token (removed) was refused'],
  ['{"Authorization":["Api-Key 0123abcd"]}', '{"Authorization":["Api-Key (removed)"]}'],
  ['redirected to https%3A%2F%2Fu%3AS%40a.svc%2FS%3Fk%3DS twice', 'redirected to https://a.svc twice'],
  ['{"url":"https:\\u002f\\u002fu:S\\u0040a.svc\\u002fS"}', '{"url":"https://a.svc"}'],
  ['open kine:S@db/k3s', 'open db/k3s'],
  [`jwt "${JWT}" has expired`, 'jwt "(removed)" has expired'],
])('%s becomes %s', (text, expected) => {
  expect([withoutSecrets(text), withoutSecrets(expected)]).toEqual([expected, expected]);
});

test.each([
  'invalid bearer token, service account token has expired',
  'Basic Authentication failed: missing Bearer prefix',
  'https://accounts.example.com/corp#alice@example.com',
  'oidc:alice@example.com',
  'Authorization: header missing',
  '/apis/a.example/v1/users/oidc:alice@example.com/status',
  '/api/v1/pods?labelSelector=app.kubernetes.io%2Fname%3Da',
  'dial unix:///var/run/kms.sock: no such file',
  'Put "https://10.0.0.1/apis/coordination.k8s.io/v1/namespaces/a/leases/a-webhook": EOF',
  'Put "https://10.0.0.1:6443/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/a?timeout=5s": EOF',
  'Get "https://localhost/readyz": dial tcp [::1]:443: connect: connection refused',
  '/v1, Resource=pods',
  'alice@example.com',
  'k8s.io/client-go@v0.28.0/tools/cache/reflector.go:229',
  'is it ready? no',
])('%s stays', (text) => {
  expect(withoutSecrets(text)).toBe(text);
});

test('no part of an outside URL but its host is left, whatever stands around it or wherever it is cut', () => {
  const secret = fc.stringMatching(/^[Q-Z][Q-Z!$&()*+,;=%_~-]{0,12}[Q-Z]$/);
  const around = fc.constantFrom(
    ['', ''],
    ['Post "', '": eof'],
    ['(', ')'],
    ["'", "'"],
    ['url=', ', and'],
    ['\\"', '\\"'],
  );
  const property = fc.property(
    fc.tuple(secret, secret, secret),
    around,
    fc.nat(),
    ([a, b, c], [before, after], cut) => {
      const text = `${before}https://u:${a}@host:8443/${b}?k=${c}${after}`;
      expect(withoutSecrets(text)).toContain('https://host:8443');
      expect(withoutSecrets(text) + withoutSecrets(text.slice(0, cut % text.length))).not.toMatch(/[Q-Z]/);
    },
  );
  fc.assert(property, { seed: SEED, numRuns: 500 });
});

test.each([
  'get /api/v1/pods by https://id.example/tenant#ann got 500 after 5ms',
  'pods is forbidden: User "https://id.example/tenant#ann@example.com" cannot list resource "pods"',
])('a user that is named by a URL keeps its name in %s', (text) => {
  expect(withoutSecrets(text)).toBe(text);
  expect(withoutSecrets(text.replace(/by |User "/, 'at $&a '))).not.toContain('tenant');
});
