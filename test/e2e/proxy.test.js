import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROTOCOLS } from '../../src/export/options.ts';
import { eventually } from '../support/otlp.js';
import { freePorts, klogtrace, scratch, start } from '../support/processes.js';
import { logsOf, served } from '../support/request-logs.js';
import { needs, program } from './programs.js';
import { createCertificate, startJaeger } from './servers.js';

needs('jaeger', 'proxy');

async function startProxy() {
  const [port] = await freePorts(1);
  const config = `Port ${port}\nListen 127.0.0.1\nBasicAuth me secret\nLogLevel Info\n`;
  const proxy = start(program('proxy'), ['-d', '-c', join(scratch({ config }), 'config')]);
  await eventually(() => expect(proxy.stdout).toContain('Accepting connections'));
  return Object.assign(proxy, { address: `127.0.0.1:${port}` });
}

test.each(PROTOCOLS.flatMap((protocol) => ['http', 'https'].map((scheme) => [protocol, scheme])))(
  '%s reaches Jaeger at %s through a real proxy, and only with its password',
  async (protocol, scheme) => {
    const { cert, key } = createCertificate();
    const tls = scheme === 'https' ? { cert_file: cert, key_file: key, client_ca_file: cert } : undefined;
    const [jaeger, proxy] = await Promise.all([startJaeger({ tls }), startProxy()]);
    const endpoint = jaeger[protocol === 'grpc' ? 'grpc' : 'http'].replace('http', scheme);
    const env = {
      OTEL_EXPORTER_OTLP_CERTIFICATE: cert,
      OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE: cert,
      OTEL_EXPORTER_OTLP_CLIENT_KEY: key,
      no_proxy: '127.0.0.1',
    };
    const send = (credentials) => {
      const flags = [
        '--protocol',
        protocol,
        '--endpoint',
        endpoint,
        '--proxy',
        `http://${credentials}${proxy.address}`,
      ];
      return klogtrace(['send', ...flags, '--retry-for', '1s'], { env, input: logsOf([served(0)])['api.log'] });
    };
    expect(await send('')).toMatchObject({ code: 1, stderr: expect.stringContaining('407') });
    expect(await send('me:secret@')).toMatchObject({ code: 0, stderr: expect.not.stringContaining('secret') });
    await eventually(async () => expect(await jaeger.spansOfTrace(served(0).id.replaceAll('-', ''))).toHaveLength(3));
  },
);
