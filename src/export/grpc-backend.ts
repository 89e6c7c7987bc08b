import { isIP } from 'node:net';
import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { Client, compressionAlgorithms, credentials, Metadata, type ServiceError, status } from '@grpc/grpc-js';
import { ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';
import { VERSION } from '../common/package.ts';
import type { Backend } from './backend.ts';
import type { Destination } from './destination.ts';
import { withEnvironment } from './environment.ts';
import { noConnection, type Outcome, outcomeOfResponse, quoteBackend, TLS_ADVICE } from './outcome.ts';
import { readRpcStatus } from './rpc-status.ts';

const EXPORT_METHOD = '/opentelemetry.proto.collector.trace.v1.TraceService/Export';
const RETRYABLE = ['CANCELLED', 'DEADLINE_EXCEEDED', 'ABORTED', 'OUT_OF_RANGE', 'UNAVAILABLE', 'DATA_LOSS'];
// gRPC reports these as UNAVAILABLE, but waiting will not mend them.
const MISTAKES: [details: RegExp, advice: string][] = [
  [/wrong version number/, TLS_ADVICE.noTls],
  [/alert (?:certificate required|bad certificate|unknown ca)/, TLS_ADVICE.clientCertificate],
  [/unable to verify|self.signed|unable to get local issuer/, TLS_ADVICE.unknownAuthority],
  [/Last error: (?:Error: )?Protocol error/, 'Check that this is the OTLP/gRPC port (usually 4317)'],
];
// After an outage, gRPC's default would wait up to two minutes to notice that it is over.
const RECONNECT_MS = { 'grpc.initial_reconnect_backoff_ms': 200, 'grpc.max_reconnect_backoff_ms': 2000 };
// grpc-js would send an IP address as TLS's server name, which Node 20 warns of and Node 26 refuses. It cannot be told to
// send none, so it gets a name that is nobody's. The certificate is still checked against the address.
const NO_SERVER_NAME = { 'grpc.ssl_target_name_override': 'unnamed.invalid' };

/** The official gRPC exporter cannot be cancelled, and leaves a partial rejection to the global logger. */
export function connectByGrpc(destination: Destination): Backend {
  const { url, headers, isGzip, timeoutMs, tls, proxy } = destination;
  const isSecure = url.protocol === 'https:';
  const address = `${url.hostname}:${url.port || (isSecure ? 443 : 80)}`;
  const host = urlToHttpOptions(url).hostname ?? '';
  const verify = { checkServerIdentity: (_name: string, cert: PeerCertificate) => checkServerIdentity(host, cert) };
  const security = isSecure ? credentials.createSsl(tls.ca, tls.key, tls.cert, verify) : credentials.createInsecure();
  const options = {
    ...RECONNECT_MS,
    ...(isIP(host) > 0 && NO_SERVER_NAME),
    'grpc.primary_user_agent': `klogtrace/${VERSION}`,
    'grpc.default_compression_algorithm': isGzip ? compressionAlgorithms.gzip : compressionAlgorithms.identity,
  };
  // grpc-js takes a proxy only from a variable, and a node's own would catch even loopback.
  const client = withEnvironment(proxy ? { grpc_proxy: proxy.href } : {}, () => new Client(address, security, options));
  const metadata = new Metadata();
  for (const [name, value] of Object.entries(headers)) {
    metadata.set(name, name.endsWith('-bin') ? Buffer.from(value, 'base64') : value);
  }

  return {
    label: destination.label,
    send: (spans, signal) =>
      new Promise((resolve) => {
        const call = client.makeUnaryRequest(
          EXPORT_METHOD,
          (bytes: Uint8Array | undefined) => Buffer.from(bytes ?? []),
          ProtobufTraceSerializer.deserializeResponse,
          ProtobufTraceSerializer.serializeRequest(spans),
          metadata,
          { deadline: Date.now() + timeoutMs },
          (error, response) => {
            signal?.removeEventListener('abort', cancel);
            resolve(error ? outcomeOfError(error, destination) : outcomeOfResponse(response, destination));
          },
        );
        const cancel = (): void => call.cancel();
        if (signal?.aborted) cancel();
        else signal?.addEventListener('abort', cancel);
      }),
    close: () => client.close(),
  };
}

function outcomeOfError({ code, details, metadata }: ServiceError, destination: Destination): Outcome {
  const cause = `gRPC ${status[code]}: ${quoteBackend(details.replace(/\.? *Resolution note:.*/s, ''), destination)}`;
  const advice = MISTAKES.find(([pattern]) => pattern.test(details))?.[1];
  if (advice) return { kind: 'refused', cause: `${cause}. ${advice}`, about: 'other' };
  const [detail] = metadata.get('grpc-status-details-bin');
  const afterMs = Buffer.isBuffer(detail) ? readRpcStatus(detail).retryDelayMs : undefined;
  // By the specification, a backend that is only busy says when to come back.
  const isBusy = code === status.RESOURCE_EXHAUSTED && afterMs !== undefined;
  const isUnanswered = code === status.DEADLINE_EXCEEDED || details.startsWith('No connection established');
  if (isUnanswered) return noConnection(cause, destination);
  if (isBusy || RETRYABLE.includes(status[code])) return { kind: 'retry', cause, afterMs };
  if (code === status.RESOURCE_EXHAUSTED && /larger|large|size/i.test(details))
    return { kind: 'refused', cause, about: 'size' };
  return { kind: 'refused', cause, about: code === status.INVALID_ARGUMENT ? 'content' : 'other' };
}
