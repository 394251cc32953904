import { Controller } from '@nestjs/common';
import { explainRoutes as routes, type Explanation, type RouteInput } from '@weir/contracts';
import { Endpoint, Input } from '../http/endpoint';
import { ExplainService } from './explain.service';

@Controller()
export class ExplainController {
  constructor(private readonly explanations: ExplainService) {}

  @Endpoint(routes.explainRequest)
  explainRequest(@Input() { params, body }: RouteInput<typeof routes.explainRequest>): Promise<Explanation> {
    return this.explanations.explain(params.tenant, body);
  }
}
