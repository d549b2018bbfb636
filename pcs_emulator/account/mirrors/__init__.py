"""What PCS leaves in other services. Each mirror follows the journal, and writes into moto when somebody asks."""
