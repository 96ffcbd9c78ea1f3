from .service import VitrineService

VitrineService.main()
