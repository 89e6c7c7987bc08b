import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { isRoutineError } from '../../src/kubernetes/errors.ts';
import { faultIn } from '../../src/kubernetes/faults.ts';
import { meaningOf } from '../../src/kubernetes/operations.ts';
import { isApiServerName, isComponentName, isEtcdName, suggestsSqlStore } from '../../src/kubernetes/programs.ts';
import { storageKeysOfPath } from '../../src/kubernetes/resources.ts';
import { Pseudonyms } from '../../src/redact/pseudonyms/pseudonyms.ts';
import { quoteOf } from '../../src/signals/quote.ts';
import { SIGNALS } from '../../src/signals/signals.ts';
import { SEED } from '../support/models.js';

const { show } = new Pseudonyms('a key');
/** With `#` for the digits. */
const shapeOf = (sort, text) => show(sort, text).replace(/(?<=-)[\da-f]{10}/g, '#');

describe('a name', () => {
  test.each([
    ['user', 'ann@acme.example', 'user-#'],
    ['user', 'system:serviceaccount:shop:cart', 'system:serviceaccount:namespace-#:user-#'],
    ['user', 'system:serviceaccount:kube-system:acme-agent', 'system:serviceaccount:kube-system:user-#'],
    ['user', 'system:serviceaccount:shop:job-controller', 'system:serviceaccount:namespace-#:user-#'],
    ['user', 'system:node:ip-10-0-0-1', 'system:node:host-#'],
    ['user', 'system:acme', 'system:user-#'],
    [
      'userAgent',
      'acme/v1.2.3 (linux/amd64) kubernetes/df11db1/leader-election',
      'program-#/v1.2.3 agent-#/leader-election',
    ],
    ['userAgent', 'kubectl/10.0.0.1', 'kubectl agent-#'],
    ['address', '10.0.0.1:2379', 'address-#:2379'],
    ['address', '[2001:db8::1]:443', 'address-#:443'],
    ['address', '2001:db8::1', 'address-#'],
    ['address', 'db.acme.example', 'host-#'],
    ['resource', 'widgets.acme.example', 'resource-#.group-#.redacted'],
    ['resource', '*acme.Widget', '*custom.resource-#'],
    ['apiService', 'v1.acme.example', 'v1.group-#.redacted'],
    [
      'path',
      '/api/v1/namespaces/shop/secrets/db?labelSelector=a&limit=5',
      '/api/v1/namespaces/namespace-#/secrets/object-#?limit=5',
    ],
    ['path', '/api/v1/namespaces/shop/status', '/api/v1/namespaces/namespace-#/status'],
    ['path', '/api/v1/nodes/a/proxy/logs/acme.log', '/api/v1/nodes/host-#/proxy/path-#'],
    ['path', '/acme/admin', '/path-#'],
    ['etcdKey', '/tenant-a/secrets/shop/db', '/path-#/secrets/namespace-#/object-#'],
    ['file', '/home/ann/acme-prod/logs/etcd-1.log', '/file-#/file-#/file-#/logs/etcd-1.log'],
    ['file', 'audit-10-0-0-1.log.2.gz', 'audit-file-#.log.2.gz'],
    ['version', 'v1.30.1-acme.2', 'v1.30.1'],
    ['operation', 'Bill acme', 'step-#'],
  ])('of the sort %s, %s, is %s', (sort, name, shape) => {
    expect(shapeOf(sort, name)).toBe(shape);
  });

  test.each([
    ['user', 'system:kube-scheduler'],
    ['user', 'system:serviceaccount:kube-system:job-controller'],
    ['userAgent', 'kubelet/v1.34.3 (linux/amd64) kubernetes/df11db1'],
    ['path', '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler'],
    ['path', '/readyz/etcd'],
    ['resource', '*core.PodList'],
    ['resource', 'apps/v1, Resource=deployments'],
    ['address', '127.0.0.1:2379'],
    ['object', '(dropped 2)'],
  ])('that every cluster has stays: %s %s', (sort, name) => {
    expect(show(sort, name)).toBe(name);
  });

  test('has another pseudonym under another key, and 100,000 names have as many', () => {
    expect(new Pseudonyms('another key').show('user', 'ann')).not.toBe(show('user', 'ann'));
    expect(new Set(Array.from({ length: 100_000 }, (_, index) => show('object', `pod-${index}`))).size).toBe(100_000);
  });

  test.each([
    ['/api/v1/namespaces/shop/pods/web', 'key'],
    ['/api/v1/namespaces/shop/services/web', 'key'],
    ['/api/v1/namespaces/shop', 'key'],
    ['/api/v1/nodes/a', 'key'],
    ['/api/v1/namespaces/shop/pods', 'listKey'],
    ['/apis/acme.example/v1/widgets/a', 'key'],
    ['/apis/acme.example/v1/namespaces/shop/widgets', 'listKey'],
    ['/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.acme.example', 'key'],
  ])('in %s is the same as in its key', (path, sort) => {
    expect(storageKeysOfPath(path).map((key) => show(sort, key))).toEqual(storageKeysOfPath(show('path', path)));
  });

  test('of a log still says whose it is', () => {
    const words = fc.constantFrom(
      ...'api apiserver kube etcd operator k3s kine scheduler kubelet audit acme 1 - - . _'.split(' '),
    );
    const rolesOf = (name) => [isApiServerName, isEtcdName, isComponentName, suggestsSqlStore].map((is) => is(name));
    const property = fc.property(fc.array(words, { minLength: 1, maxLength: 4 }), (parts) => {
      const name = parts.join('-');
      expect(rolesOf(show('file', name))).toEqual(rolesOf(name));
    });
    fc.assert(property, { seed: SEED, numRuns: 500 });
  });
});

describe('free text', () => {
  test.each([
    ['secrets "db" not found', 'secrets "object-#" not found'],
    [
      'dial tcp: lookup gate.acme.svc on 10.96.0.10:53: no such host',
      'dial tcp: lookup host-# on address-#:53: no such host',
    ],
    [
      'admission webhook "a.example" denied the request: team acme may not',
      'admission webhook "webhook-#" denied the request: (withheld)',
    ],
    ['our password is hunter2: context deadline exceeded', '(withheld): context deadline exceeded'],
    [
      'x509: certificate is valid for a.acme, b.acme, not c.acme',
      'x509: certificate is valid for (withheld), not host-#',
    ],
    ['our range failed with an unknown error', '(withheld)'],
    ['namespaces "kube-system" is forbidden', 'namespaces "kube-system" is forbidden'],
    ['dial tcp fd00:12:34::5:443: i/o timeout', 'dial tcp host-#:(withheld): i/o timeout'],
    ['account 123456789012 is over quota', '(withheld)'],
    ['acme-timeout and timeout.acme and 日本', '(withheld)'],
    [String.raw`err="Get \"https://a.example/b\": EOF"`, String.raw`err="Get \"https://host-#/path-#\": EOF"`],
  ])('%s is %s', (text, shape) => {
    expect(shapeOf('text', text)).toBe(shape);
  });

  test.each([
    'etcdserver: mvcc: database space exceeded',
    'etcdserver: request timed out, possibly due to previous leader failure',
    'rpc error: code = Unknown desc = exec (try: 500): database is locked',
    'pq: sorry, too many clients already',
    'Error 1213 (40001): Deadlock found when trying to get lock',
    'failed calling webhook "a.example": failed to call webhook: Post "https://a.b.svc:443": service "a" not found',
    'failed calling webhook "a.example": x509: certificate is valid for a, b, not c',
    'failed calling webhook "a.example": an error on the server ("no") has prevented the request from succeeding',
    'conversion webhook for acme.example/v1, Kind=Widget failed: Post "https://a": remote error: tls: bad certificate',
    'the server is currently unable to handle the request (get widgets.acme.example)',
    'unable to retrieve the complete list of server APIs: acme.example/v1: stale GroupVersion discovery',
    'Get "https://10.0.0.1/api": net/http: TLS handshake timeout',
    'Get "https://a.example:6443/api": x509: certificate has expired or is not yet valid',
    'connection error: desc = "transport: Error while dialing dial tcp [2001:db8::1]:2379: i/o timeout"',
    'failed to list *v1.Pod: Unauthorized',
    'Operation cannot be fulfilled on pods "a": the object has been modified',
  ])('keeps the meaning of %s', (error) => {
    const { culprit, ...meaning } = faultIn(error);
    const sort = { webhook: 'webhook', conversion: 'resource', apiservice: 'apiService' }[meaning.fault] ?? 'address';
    expect(faultIn(show('text', error))).toEqual({ ...meaning, culprit: culprit && show(sort, culprit) });
    expect(isRoutineError(show('text', error))).toBe(isRoutineError(error));
  });

  test('keeps all of each known message', () => {
    const quotes = SIGNALS.map((signal) => {
      const [own, fields = {}] = signal.sample;
      const { quote, note = '' } = quoteOf(
        signal,
        own === 'Unhandled Error' ? { own: fields.err, fields: {} } : { own, fields },
      );
      return show('text', `${quote} ${note}`);
    });
    expect(quotes.filter((quote) => quote.includes('withheld'))).toEqual([]);
  });

  test.each([
    ['block', 'Get /api/v1/namespaces/shop/pods/web'],
    ['block', 'List(recursive=true) etcd3'],
    ['block', 'GuaranteedUpdate etcd3: *core.Pod'],
    ['block', 'Call mutating webhook: configuration: a, webhook: a.example, resource: {b v1 c}'],
    ['block', 'Reflector acme/cache/reflector.go:94 ListAndWatch'],
    ['block', 'cacher *api.Service: List'],
    ['step', 'Listed 12 items from cache'],
    ['step', 'range keys from in-memory index tree'],
  ])('keeps the meaning of the %s %s', (kind, name) => {
    expect(meaningOf({ kind, name })).not.toEqual({});
    expect(meaningOf({ kind, name: show('operation', name) })).toEqual(meaningOf({ kind, name }));
  });
});
