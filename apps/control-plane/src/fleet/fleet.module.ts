import { Module } from '@nestjs/common';
import { PublishingModule } from '../publishing/publishing.module';
import { VersionsModule } from '../versions/versions.module';
import { FleetController } from './fleet.controller';
import { FleetService } from './fleet.service';

@Module({
  imports: [PublishingModule, VersionsModule],
  controllers: [FleetController],
  providers: [FleetService],
})
export class FleetModule {}
