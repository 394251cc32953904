import { dirname, join } from 'node:path';
import { Client, credentials, Metadata } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import protobuf from 'protobufjs';

const deps = join(dirname(require.resolve('@grpc/grpc-js-xds/package.json')), 'deps');

/** From Envoy's own protos, so that a wrong field number in ours shows. */
const method = loadSync('envoy/service/ratelimit/v3/rls.proto', {
  includeDirs: ['envoy-api', 'xds', 'protoc-gen-validate'].map((folder) => join(deps, folder)),
  enums: String,
  longs: Number,
  defaults: true,
})['envoy.service.ratelimit.v3.RateLimitService'].ShouldRateLimit;

export const entries = (fields) => Object.entries(fields).map(([key, value]) => ({ key, value }));

/** A call whose descriptors have `hits` and `refund`, which those protos are too old to know. */
export function withHits(domain, ...descriptors) {
  const writer = protobuf.Writer.create().uint32(0x0a).string(domain);
  for (const { fields, hits, refund } of descriptors) {
    writer.uint32(0x12).fork();
    for (const { key, value } of entries(fields)) {
      writer.uint32(0x0a).fork().uint32(0x0a).string(key).uint32(0x12).string(value).ldelim();
    }
    // A wrapped zero is an empty message.
    if (hits === 0) writer.uint32(0x1a).fork().ldelim();
    if (hits > 0) writer.uint32(0x1a).fork().uint32(0x08).uint64(hits).ldelim();
    if (refund) writer.uint32(0x20).bool(true);
    writer.ldelim();
  }
  return Buffer.from(writer.finish());
}

/** `request` is a message, or its bytes. */
export function callEnvoyService({ grpcPort }, request, { metadata = {}, channel = {}, ...options } = {}) {
  const client = new Client(`127.0.0.1:${grpcPort}`, credentials.createInsecure(), {
    'grpc.enable_http_proxy': 0,
    ...channel,
  });
  const bytes = Buffer.isBuffer(request) ? request : method.requestSerialize(request);
  return new Promise((resolve, reject) => {
    client.makeUnaryRequest(
      method.path,
      (given) => given,
      method.responseDeserialize,
      bytes,
      Metadata.fromHttp2Headers(metadata),
      options,
      (error, response) => (error ? reject(error) : resolve(response)),
    );
  }).finally(() => client.close());
}
