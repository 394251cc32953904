import { Module } from '@nestjs/common';
import { AuditLogModule } from '../audit/audit-log.module';
import { CustomerReaderModule } from '../customers/customer-reader.module';
import { PublishingModule } from '../publishing/publishing.module';
import { VersionsModule } from '../versions/versions.module';
import { AllowancesService } from './allowances.service';
import { Collector } from './collector';
import { LiveDocuments } from './live-documents';
import { ReplayService } from './replay.service';
import { Retention } from './retention';
import { TuningService } from './tuning.service';
import { UsageController } from './usage.controller';
import { UsageService } from './usage.service';

@Module({
  imports: [AuditLogModule, CustomerReaderModule, PublishingModule, VersionsModule],
  controllers: [UsageController],
  providers: [
    AllowancesService,
    Collector,
    LiveDocuments,
    ReplayService,
    Retention,
    TuningService,
    UsageService,
  ],
})
export class UsageModule {}
