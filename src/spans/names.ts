import { isWebhookCall } from '../kubernetes/requests.ts';
import type { Trace, TraceNode } from '../model/trace.ts';

/** The printed name, and what it acted on where the name alone does not say. */
export function spanNameOf({ kind, name, fields }: TraceNode, { request }: Trace): string {
  if (kind === 'step') return name;
  let target: string | undefined;
  if (kind === 'block' && request) target = name.includes('/') ? undefined : request.resource;
  else if (isWebhookCall(name)) target = fields.get('webhook');
  return target ? `${name} ${target}` : name;
}
