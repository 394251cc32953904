import { Controller } from '@nestjs/common';
import { customerRoutes as routes, type RouteAnswer, type RouteInput } from '@weir/contracts';
import { Acting, type Actor } from '../auth/actor';
import { Endpoint, Input } from '../http/endpoint';
import { VersionReader } from '../versions/version-reader';
import { BlocksService } from './blocks.service';
import { CallersService } from './callers.service';
import { ImportsService } from './imports.service';

type In<Name extends keyof typeof routes> = RouteInput<(typeof routes)[Name]>;
type Out<Name extends keyof typeof routes> = Promise<RouteAnswer<(typeof routes)[Name]>>;

@Controller()
export class CustomersController {
  constructor(
    private readonly callers: CallersService,
    private readonly blocks: BlocksService,
    private readonly imports: ImportsService,
    private readonly versions: VersionReader,
  ) {}

  @Endpoint(routes.listCallers)
  listCallers(@Input() { params, query }: In<'listCallers'>): Out<'listCallers'> {
    return this.callers.list(params.tenant, query);
  }

  @Endpoint(routes.searchCallers)
  searchCallers(@Input() { params, query, body }: In<'searchCallers'>): Out<'searchCallers'> {
    return this.callers.list(params.tenant, { ...query, ...body });
  }

  @Endpoint(routes.putCallers)
  putCallers(@Input() { params, body }: In<'putCallers'>, @Acting() actor: Actor): Out<'putCallers'> {
    return this.callers.put(actor, params.tenant, body.items, 'clear');
  }

  @Endpoint(routes.patchCallers)
  patchCallers(@Input() { params, body }: In<'patchCallers'>, @Acting() actor: Actor): Out<'patchCallers'> {
    return this.callers.put(actor, params.tenant, body.items, 'keep');
  }

  @Endpoint(routes.listPlans)
  async listPlans(@Input() { params }: In<'listPlans'>): Out<'listPlans'> {
    return { items: await this.versions.livePlans(params.tenant), nextCursor: null };
  }

  @Endpoint(routes.startCallerImport)
  startCallerImport(@Input() { params }: In<'startCallerImport'>): Out<'startCallerImport'> {
    return this.imports.start(params.tenant);
  }

  @Endpoint(routes.putCallerImportPart)
  putCallerImportPart(@Input() { params, body }: In<'putCallerImportPart'>): Out<'putCallerImportPart'> {
    return this.imports.putPart(params, body.items);
  }

  @Endpoint(routes.commitCallerImport)
  commitCallerImport(
    @Input() { params, body }: In<'commitCallerImport'>,
    @Acting() actor: Actor,
  ): Out<'commitCallerImport'> {
    return this.imports.commit(actor, params, body.parts);
  }

  @Endpoint(routes.cancelCallerImport)
  cancelCallerImport(@Input() { params }: In<'cancelCallerImport'>): Out<'cancelCallerImport'> {
    return this.imports.cancel(params);
  }

  @Endpoint(routes.deleteCallers)
  deleteCallers(
    @Input() { params, body }: In<'deleteCallers'>,
    @Acting() actor: Actor,
  ): Out<'deleteCallers'> {
    return this.callers.delete(actor, params.tenant, body.callers);
  }

  @Endpoint(routes.deleteCaller)
  deleteCaller(@Input() { params }: In<'deleteCaller'>, @Acting() actor: Actor): Out<'deleteCaller'> {
    return this.callers.deleteOne(actor, params.tenant, params.caller);
  }

  @Endpoint(routes.listBlocks)
  listBlocks(@Input() { params, query }: In<'listBlocks'>): Out<'listBlocks'> {
    return this.blocks.list(params.tenant, query);
  }

  @Endpoint(routes.searchBlocks)
  searchBlocks(@Input() { params, query, body }: In<'searchBlocks'>): Out<'searchBlocks'> {
    return this.blocks.list(params.tenant, { ...query, ...body });
  }

  @Endpoint(routes.block)
  block(@Input() { params, body }: In<'block'>, @Acting() actor: Actor): Out<'block'> {
    return this.blocks.block(actor, params.tenant, body);
  }

  @Endpoint(routes.unblock)
  unblock(@Input() { params }: In<'unblock'>, @Acting() actor: Actor): Out<'unblock'> {
    return this.blocks.lift(actor, params.tenant, params.caller);
  }
}
