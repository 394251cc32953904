import { Controller } from '@nestjs/common';
import { Ctx, EventPattern, Payload } from '@nestjs/microservices';
import { heartbeatSchema } from '@weir/contracts';
import { Locations } from './locations';
import { fleetEvents, LocationEventContext } from './redis/transport';

@Controller()
export class HeartbeatsController {
  constructor(private readonly locations: Locations) {}

  /** Nest passes on whatever was published, so junk is dropped here. */
  @EventPattern<string>(fleetEvents.heartbeat)
  onHeartbeat(@Payload() data: unknown, @Ctx() { location }: LocationEventContext): void {
    const heartbeat = heartbeatSchema.safeParse(data).data;
    if (heartbeat) this.locations.named(location)?.recordHeartbeat(heartbeat);
  }

  @EventPattern<string>(fleetEvents.subscribed)
  onSubscribed(@Ctx() { location }: LocationEventContext): void {
    this.locations.named(location)?.onSubscribed();
  }

  @EventPattern<string>(fleetEvents.refused)
  onRefused(@Payload() missingRight: string, @Ctx() { location }: LocationEventContext): void {
    this.locations.named(location)?.missingRights.set('subscribe', missingRight);
  }
}
