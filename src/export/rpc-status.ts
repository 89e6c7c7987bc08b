// google.rpc.Status, which explains an error over gRPC and http/protobuf. The OTLP packages do not read it.
import protobuf from 'protobufjs';
import { NANOS_PER_MILLI, SECOND_MS } from '../common/time.ts';

const { root } = protobuf.parse(`syntax = "proto3";
  message Status { string message = 2; repeated Any details = 3; }
  message Any { string type_url = 1; bytes value = 2; }
  message RetryInfo { Duration retry_delay = 1; }
  message Duration { int64 seconds = 1; int32 nanos = 2; }`);

/** Empty when the bytes are no status. It has a delay only if it has a RetryInfo. */
export function readRpcStatus(bytes: Uint8Array): { message?: string; retryDelayMs?: number } {
  try {
    const { message, details } = decode<{ message: string; details: Detail[] }>('Status', bytes);
    const retryInfo = details.find(({ typeUrl }) => typeUrl.endsWith('.RetryInfo'));
    if (!retryInfo) return { message };
    const { seconds = 0, nanos = 0 } = decode<RetryInfo>('RetryInfo', retryInfo.value).retryDelay ?? {};
    return { message, retryDelayMs: seconds * SECOND_MS + nanos / NANOS_PER_MILLI };
  } catch {
    return {};
  }
}

type Detail = { typeUrl: string; value: Uint8Array };
type RetryInfo = { retryDelay: { seconds: number; nanos: number } | null };

function decode<T>(name: string, bytes: Uint8Array): T {
  const type = root.lookupType(name);
  return type.toObject(type.decode(bytes), { defaults: true, longs: Number }) as T;
}
