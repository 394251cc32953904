import {
  apiPrefix,
  permissions,
  problemDocumentSchema,
  sessionCookie,
  whoMay,
  type Permission,
  type Route,
} from '@weir/contracts';
import { z } from 'zod';
import { successStatus } from '../http/endpoint';

export interface ApiOperation {
  id: string;
  tag: string;
  route: Route;
}

function jsonSchema(schema: z.ZodType, io: 'input' | 'output'): z.core.JSONSchema.BaseSchema {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io, unrepresentable: 'any' });
  return rest;
}

function parameters(schema: z.ZodObject | undefined, place: 'path' | 'query'): object[] {
  return Object.entries<z.ZodType>(schema?.shape ?? {}).map(([name, field]) => ({
    name,
    in: place,
    required: !field.safeParse(undefined).success,
    description: field.description,
    schema: jsonSchema(field, 'input'),
  }));
}

function describeAccess({ access }: Route): { description: string; security: object[] } {
  if (access === 'open') return { description: 'Needs no token.', security: [] };
  if (access === 'session') return { description: 'Needs a signed-in person.', security: [{ session: [] }] };
  const description = access in permissions ? whoMay(access as Permission) : 'Open to every role.';
  return { description, security: [{ token: [] }, { session: [] }] };
}

function successContent({ answer, mediaType }: Route): object | undefined {
  if (answer) return { 'application/json': { schema: jsonSchema(answer, 'output') } };
  return mediaType ? { [mediaType]: { schema: { type: 'string' } } } : undefined;
}

function describe({ id, tag, route }: ApiOperation): object {
  return {
    operationId: id,
    tags: [tag],
    summary: route.summary,
    ...describeAccess(route),
    parameters: [...parameters(route.params, 'path'), ...parameters(route.query, 'query')],
    requestBody: route.body && {
      required: !route.body.safeParse({}).success,
      content: { 'application/json': { schema: jsonSchema(route.body, 'input') } },
    },
    responses: {
      [successStatus(route)]: { description: 'Success', content: successContent(route) },
      default: { $ref: '#/components/responses/Problem' },
    },
  };
}

export function openApiDocument(operations: readonly ApiOperation[]): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const operation of operations) {
    const { path, method } = operation.route;
    (paths[apiPrefix + path] ??= {})[method.toLowerCase()] = describe(operation);
  }
  return {
    openapi: '3.1.0',
    info: {
      title: 'Weir',
      version: '1',
      description: 'Propose, review and publish quotas. /api/quota.schema.json describes a quota document.',
    },
    paths,
    components: {
      securitySchemes: {
        token: { type: 'http', scheme: 'bearer' },
        session: { type: 'apiKey', in: 'cookie', name: sessionCookie },
      },
      responses: {
        Problem: {
          description: 'Why the request was refused',
          content: { 'application/problem+json': { schema: jsonSchema(problemDocumentSchema, 'output') } },
        },
      },
    },
  };
}
